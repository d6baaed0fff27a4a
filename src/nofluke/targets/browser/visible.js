// The text under an element that a person could read, at most by scrolling.
(root) => {
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const ancestors = (element) => (element ? [element, ...ancestors(parentOf(element))] : []);
  const palette = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const channels = (colour) => {
    palette.clearRect(0, 0, 1, 1);
    palette.fillStyle = colour;
    palette.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = palette.getImageData(0, 0, 1, 1).data;
    return { rgb: [red, green, blue], alpha: alpha / 255 };
  };
  const isWipedOut = ({ filter, clipPath }) =>
    /opacity\(0\)|blur\(([5-9]|\d\d+)[.p]/.test(filter) || /^(inset\((100|[5-9]\d)%\)|circle\(0)/.test(clipPath);

  const blendsIn = (styles) => {
    const ink = channels(styles[0].webkitTextFillColor);
    if (styles[0].backgroundClip === "text") return false;
    if (ink.alpha < 0.05) return true;
    for (const style of styles) {
      const paper = channels(style.backgroundColor);
      if (style.backgroundImage !== "none") return false;
      if (paper.alpha > 0.95) return ink.rgb.every((value, i) => Math.abs(value - paper.rgb[i]) < 12);
      if (paper.alpha > 0) return false;
    }
    return styles[0].colorScheme === "normal" && ink.rgb.every((value) => value > 243);
  };

  const isClipped = (box, chain, styles) => {
    const outside = (frame, across) =>
      across
        ? Math.min(box.right, frame.right) - Math.max(box.left, frame.left) < 2
        : Math.min(box.bottom, frame.bottom) - Math.max(box.top, frame.top) < 2;
    for (const [index, element] of chain.entries()) {
      const { overflowX, overflowY, position } = styles[index];
      const frame = element.getBoundingClientRect();
      if (element === document.body || element === document.documentElement) {
        // Their overflow is the window's.
        if (/hidden|clip/.test(overflowY) && outside({ top: 0, bottom: innerHeight }, false)) return true;
        continue;
      }
      if (/hidden|clip/.test(overflowX) && outside(frame, true)) return true;
      if (/hidden|clip/.test(overflowY) && outside(frame, false)) return true;
      if (/auto|scroll/.test(overflowY) && element.scrollHeight > element.clientHeight) return frame.height < 2;
      if (position === "fixed") return outside({ top: 0, bottom: innerHeight }, false) || outside({ left: 0, right: innerWidth }, true);
    }
    return box.right + scrollX < 2 || box.bottom + scrollY < 2;
  };

  // What scrolling would uncover, such as text under a fixed bar, is not covered.
  const isCovered = (box, chain) => {
    const top = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    if (!top || chain.includes(top)) return false;
    if (chain.some((element) => element.scrollHeight > element.clientHeight + 1 && element.scrollTop > 0)) return false;
    return ancestors(top).some((element) => {
      const style = getComputedStyle(element);
      const isBar = /fixed|sticky/.test(style.position) && element.offsetHeight < innerHeight / 3;
      const isOver = style.position !== "static" && !chain.includes(element) && !isBar;
      return isOver && channels(style.backgroundColor).alpha > 0.9 && style.opacity > 0.9;
    });
  };

  const readablePart = (node) => {
    const chain = ancestors(parentOf(node));
    const styles = chain.map((element) => getComputedStyle(element));
    const boxed = chain[styles.findIndex((style) => style.display !== "contents")];
    if (!boxed.checkVisibility() || styles[0].visibility !== "visible") return "";
    if (styles.reduce((share, style) => share * style.opacity, 1) < 0.05) return "";
    if (styles.some(isWipedOut) || blendsIn(styles)) return "";
    const range = document.createRange();
    return node.data.replace(/\S{1,30}/g, (word, start) => {
      range.setStart(node, start);
      range.setEnd(node, start + word.length);
      const shows = (box) => box.height >= 4 && !isClipped(box, chain, styles) && !isCovered(box, chain);
      return [...range.getClientRects()].some(shows) ? word : "";
    });
  };

  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) {
      const text = node.data.trim() ? readablePart(node) : node.data;
      const keepsLines = getComputedStyle(parentOf(node)).whiteSpace.match(/pre|break/);
      return keepsLines ? text : text.replace(/\s+/g, " ");
    }
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const { display } = getComputedStyle(node);
    if (display === "none") return "";
    if (node.localName === "br") return "\n";
    if (node.matches("input, textarea")) {
      const isAnswer = (node === root || node.readOnly) && node.type !== "password";
      return isAnswer && node.checkVisibility({ opacityProperty: true, visibilityProperty: true }) ? `\n${node.value}\n` : "";
    }
    const shut = node.localName === "details" && !node.open;
    const children = shut
      ? node.querySelectorAll(":scope > summary")
      : (node.assignedNodes?.({ flatten: true }) ?? (node.shadowRoot ?? node).childNodes);
    const text = [...children].map(textOf).join("");
    if (display === "table-cell") return `${text} `;
    return /^(inline|contents)/.test(display) ? text : `\n${text}\n`;
  };

  return textOf(root).split("\n").map((line) => line.trim()).filter(Boolean).join("\n");
}
