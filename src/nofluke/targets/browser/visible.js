// The text under an element that a person could read, at most by scrolling.
(root) => {
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;
  const ancestors = (element) => (element ? [element, ...ancestors(parentOf(element))] : []);
  const channels = (colour) => {
    if (!colour.startsWith("rgb")) return null;
    const [red, green, blue, alpha = 1] = colour.match(/[\d.]+/g).map(Number);
    return { rgb: [red, green, blue], alpha };
  };

  const blendsIn = (styles) => {
    const ink = channels(styles[0].color);
    if (!ink || styles[0].backgroundClip === "text") return false;
    if (ink.alpha < 0.05) return true;
    for (const style of styles) {
      const paper = channels(style.backgroundColor);
      if (style.backgroundImage !== "none" || !paper) return false;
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
      if (element === document.body) break;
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
      return isOver && (channels(style.backgroundColor)?.alpha ?? 1) > 0.9 && style.opacity > 0.9;
    });
  };

  const canBeRead = (node) => {
    const chain = ancestors(parentOf(node));
    const styles = chain.map((element) => getComputedStyle(element));
    const boxed = chain[styles.findIndex((style) => style.display !== "contents")];
    if (!boxed.checkVisibility() || styles[0].visibility !== "visible") return false;
    if (styles.reduce((share, style) => share * style.opacity, 1) < 0.05 || blendsIn(styles)) return false;
    const range = document.createRange();
    range.selectNodeContents(node);
    return [...range.getClientRects()].some(
      (box) => box.height >= 4 && box.width > 0 && !isClipped(box, chain, styles) && !isCovered(box, chain),
    );
  };

  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) {
      if (node.data.trim() && !canBeRead(node)) return "";
      const keepsLines = getComputedStyle(parentOf(node)).whiteSpace.match(/pre|break/);
      return keepsLines ? node.data : node.data.replace(/\s+/g, " ");
    }
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    const { display } = getComputedStyle(node);
    if (display === "none") return "";
    if (node.localName === "br") return "\n";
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
