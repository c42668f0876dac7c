"""What a reader could not see on a page. It runs in any browser."""

# ruff: noqa: E501

HARD_TO_SEE = r"""(() => {
  const faults = new Set();
  const channels = (colour) => [...colour.match(/[\d.]+/g).map(Number), 1].slice(0, 4);
  const over = ([r, g, b, alpha], under) => [r, g, b].map((c, i) => c * alpha + under[i] * (1 - alpha));
  const behind = (node) =>
    node ? over(channels(getComputedStyle(node).backgroundColor), behind(node.parentElement)) : [255, 255, 255];
  // WCAG 2.2, "relative luminance" and "contrast ratio". Large text gets no allowance here.
  const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  const luminance = (rgb) => [0.2126, 0.7152, 0.0722].reduce((sum, w, i) => sum + w * linear(rgb[i] / 255), 0.05);

  for (const node of document.body.querySelectorAll("*")) {
    const box = node.getBoundingClientRect();
    if (!box.width || !node.checkVisibility()) continue;
    const name = `${node.localName} "${node.textContent.trim().slice(0, 40)}"`;
    if (box.left < -1 || box.right > document.documentElement.clientWidth + 1) faults.add(`off the screen: ${name}`);
    if (!node.matches("input, textarea, select") && node.clientWidth && node.scrollWidth > node.clientWidth + 1) {
      faults.add(`cut off: ${name}`);
    }
    if ([...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim())) {
      const ground = behind(node);
      const both = [ground, over(channels(getComputedStyle(node).color), ground)].map(luminance);
      const ratio = Math.max(...both) / Math.min(...both);
      if (ratio < 4.5) faults.add(`contrast ${ratio.toFixed(2)}: ${name}`);
    }
  }
  return [...faults];
})()"""
