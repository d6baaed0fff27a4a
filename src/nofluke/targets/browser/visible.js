// The text under an element that a person could read, at most by scrolling.
//
// `innerText` leaves out only what CSS hides outright. A page can also lose its answer by making it
// transparent or the colour of its background, or by clipping or covering it, and the browser target exists
// to catch that. So each word is tested where it is drawn. In doubt, text counts as readable.
//
// Playwright evaluates this file as one function of the element. Read from `textOf`, at the end, upwards.
(root) => {
  const INVISIBLE_ALPHA = 0.05;
  const OPAQUE_BACKGROUND_ALPHA = 0.95;
  const OPAQUE_COVER_ALPHA = 0.9;
  const SAME_COLOUR_DISTANCE = 12; // in each channel, out of 255
  const FULL_CHANNEL = 255;
  const LEAST_OVERLAP = 2; // pixels of a word that must be inside a frame
  const LEAST_TEXT_HEIGHT = 4; // pixels

  // The parent as it is drawn, which for shadow DOM is the slot or the host.
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const withAncestors = (element) => (element ? [element, ...withAncestors(parentOf(element))] : []);

  // CSS has many spellings of a colour. Painting one pixel turns any of them into numbers.
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const parseColour = (colour) => {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
    return { rgb: [red, green, blue], alpha: alpha / FULL_CHANNEL };
  };
  const looksSame = (first, second) =>
    first.every((channel, index) => Math.abs(channel - second[index]) < SAME_COLOUR_DISTANCE);

  const isHiddenByEffect = ({ filter, clipPath }) => {
    const isTransparentOrBlurred = /opacity\(0\)|blur\(([5-9]|\d\d+)[.p]/.test(filter); // by 5px or more
    const isClippedToNothing = /^(inset\((100|[5-9]\d)%\)|circle\(0)/.test(clipPath);
    return isTransparentOrBlurred || isClippedToNothing;
  };

  // Here and below, `lineage` is the text's element and its ancestors, and `styles` holds the style of each.
  const matchesBackground = (styles) => {
    const [textStyle] = styles;
    if (textStyle.backgroundClip === "text") return false; // the background paints the letters
    const text = parseColour(textStyle.webkitTextFillColor);
    if (text.alpha < INVISIBLE_ALPHA) return true;
    for (const style of styles) {
      // Over an image or a translucent layer, the colour behind the text is not known.
      if (style.backgroundImage !== "none") return false;
      const background = parseColour(style.backgroundColor);
      if (background.alpha > OPAQUE_BACKGROUND_ALPHA) return looksSame(text.rgb, background.rgb);
      if (background.alpha > 0) return false;
    }
    // With no background at all, the page is white unless it has chosen a colour scheme.
    const white = [FULL_CHANNEL, FULL_CHANNEL, FULL_CHANNEL];
    return textStyle.colorScheme === "normal" && looksSame(text.rgb, white);
  };

  const missesHorizontally = (box, frame) =>
    Math.min(box.right, frame.right) - Math.max(box.left, frame.left) < LEAST_OVERLAP;
  const missesVertically = (box, frame) =>
    Math.min(box.bottom, frame.bottom) - Math.max(box.top, frame.top) < LEAST_OVERLAP;
  const cutsOff = (overflow) => /hidden|clip/.test(overflow);

  // Whether a word's box lies where no scrolling can bring it into view.
  const isClipped = (box, lineage, styles) => {
    const viewport = { top: 0, bottom: innerHeight, left: 0, right: innerWidth };
    for (const [index, element] of lineage.entries()) {
      const { overflowX, overflowY, position } = styles[index];
      if (element === document.body || element === document.documentElement) {
        // Their overflow is the window's.
        if (cutsOff(overflowY) && missesVertically(box, viewport)) return true;
        continue;
      }
      const frame = element.getBoundingClientRect();
      if (cutsOff(overflowX) && missesHorizontally(box, frame)) return true;
      if (cutsOff(overflowY) && missesVertically(box, frame)) return true;
      // Anything in a scrolling pane can be reached, provided that the pane has some height.
      const scrolls = /auto|scroll/.test(overflowY) && element.scrollHeight > element.clientHeight;
      if (scrolls) return frame.height < LEAST_OVERLAP;
      if (position === "fixed") return missesVertically(box, viewport) || missesHorizontally(box, viewport);
    }
    // A page cannot be scrolled to the left of its start, or above it.
    return box.right + scrollX < LEAST_OVERLAP || box.bottom + scrollY < LEAST_OVERLAP;
  };

  const isScrolledDown = (element) => element.scrollHeight > element.clientHeight + 1 && element.scrollTop > 0;

  // What scrolling would uncover, such as text under a fixed bar, is not covered.
  const isCovered = (box, lineage) => {
    const topmost = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    if (!topmost || lineage.includes(topmost) || lineage.some(isScrolledDown)) return false;
    return withAncestors(topmost).some((element) => {
      const style = getComputedStyle(element);
      const isBar = /fixed|sticky/.test(style.position) && element.offsetHeight < innerHeight / 3;
      const isOverlay = style.position !== "static" && !lineage.includes(element) && !isBar;
      if (!isOverlay) return false;
      return parseColour(style.backgroundColor).alpha > OPAQUE_COVER_ALPHA && style.opacity > OPAQUE_COVER_ALPHA;
    });
  };

  const isWhollyHidden = (lineage, styles) => {
    // An element with `display: contents` has no box, and so would never count as visible.
    const nearestWithBox = lineage[styles.findIndex((style) => style.display !== "contents")];
    if (!nearestWithBox.checkVisibility() || styles[0].visibility !== "visible") return true;
    const opacity = styles.reduce((product, style) => product * style.opacity, 1);
    return opacity < INVISIBLE_ALPHA || styles.some(isHiddenByEffect) || matchesBackground(styles);
  };

  // A text node's text, without the words that cannot be seen.
  const readableWords = (node) => {
    const lineage = withAncestors(parentOf(node));
    const styles = lineage.map((element) => getComputedStyle(element));
    if (isWhollyHidden(lineage, styles)) return "";
    const isReadable = (box) =>
      box.height >= LEAST_TEXT_HEIGHT && !isClipped(box, lineage, styles) && !isCovered(box, lineage);
    const range = document.createRange();
    // A long run without spaces is tested in pieces, since only part of it may show.
    return node.data.replace(/\S{1,30}/g, (word, start) => {
      range.setStart(node, start);
      range.setEnd(node, start + word.length);
      return [...range.getClientRects()].some(isReadable) ? word : "";
    });
  };

  const textOfTextNode = (node) => {
    const text = node.data.trim() ? readableWords(node) : node.data;
    const keepsWhiteSpace = /pre|break/.test(getComputedStyle(parentOf(node)).whiteSpace);
    return keepsWhiteSpace ? text : text.replace(/\s+/g, " ");
  };

  // A field that can be typed in holds the user's own words, unless `read:` names it as the answer.
  const textOfField = (field) => {
    const isAnswer = (field === root || field.readOnly) && field.type !== "password";
    const isShown = field.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    return isAnswer && isShown ? `\n${field.value}\n` : "";
  };

  const drawnChildren = (element) => {
    if (element.localName === "details" && !element.open) return element.querySelectorAll(":scope > summary");
    const slotted = element.assignedNodes?.({ flatten: true });
    return slotted ?? (element.shadowRoot ?? element).childNodes;
  };

  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return textOfTextNode(node);
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const { display } = getComputedStyle(node);
    if (display === "none") return "";
    if (node.localName === "br") return "\n";
    if (node.matches("input, textarea")) return textOfField(node);
    const text = [...drawnChildren(node)].map(textOf).join("");
    if (display === "table-cell") return `${text} `;
    return /^(inline|contents)/.test(display) ? text : `\n${text}\n`;
  };

  const lines = textOf(root).split("\n").map((line) => line.trim());
  return lines.filter(Boolean).join("\n");
}
