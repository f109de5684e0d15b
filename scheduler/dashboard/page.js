// Makes elements and spells numbers. A string only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

export function element(name, className, ...children) {
  const made = document.createElement(name);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export const cell = (className, ...children) => element("td", className, ...children);
export const row = (...cells) => element("tr", "", ...cells);
export const chip = (text) => element("code", "chip", text);

// main.js handles its clicks, by `action`.
export function button(className, label, action, subject) {
  const made = element("button", className, label);
  Object.assign(made.dataset, { action, subject });
  return made;
}

export const keyButton = (key, state) => button(`chip ${state}`, key, "why", key);

// Changes only what differs, so that a poll loses no focus, selection or click.
export function update(parent, children) {
  const old = [...parent.childNodes];
  old.slice(children.length).forEach((node) => node.remove());
  children.forEach((child, i) => {
    if (!old[i]) parent.append(child);
    else if (old[i].nodeName !== child.nodeName) old[i].replaceWith(child);
    else if (!old[i].isEqualNode(child)) updateNode(old[i], child);
  });
}

function updateNode(old, wanted) {
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = wanted.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    // The content policy forbids setting a style as an attribute.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  update(old, [...wanted.childNodes]);
}

export const count = (n) => n.toLocaleString("en");
export const counted = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

export function duration(seconds) {
  const units = [[172800, 86400, "d"], [7200, 3600, "h"], [120, 60, "min"], [1, 1, "s"], [0, 0.001, "ms"]];
  const [, size, unit] = units.find(([from]) => seconds >= from);
  const value = seconds / size;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${unit}`;
}

export const ago = (seconds) => (seconds < 1 ? "now" : `${duration(Math.floor(seconds))} ago`);
