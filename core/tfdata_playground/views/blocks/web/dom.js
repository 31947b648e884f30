// Builds an element. Children that are strings become text, so users' text is never read as markup.
function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "value") element.value = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

function select(attributes, options, chosen) {
  const items = options.map((text) => el("option", { value: text, selected: text === chosen }, text));
  return el("select", attributes, items);
}

const ICONS = {
  grip: "M6 4h.01M10 4h.01M6 8h.01M10 8h.01M6 12h.01M10 12h.01",
  remove: "M4 4l8 8M12 4l-8 8",
  undo: "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 010 7H7",
  redo: "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 000 7H9",
};

function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.classList.add(name);
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}

function iconButton(name, label, attributes) {
  return el("button.icon", { title: label, "aria-label": label, ...attributes }, icon(name));
}

// What a key means in a lesson, unless it already means something where it is pressed. A clicker's always count.
function lessonChoice(event) {
  const typing = "input:not([type=checkbox]), textarea, select, [role=slider], [role=tab], [role=listbox]";
  const taken = !event.key?.startsWith("Page") && event.composedPath()[0].matches?.(typing);
  if (taken || event.altKey || event.ctrlKey || event.metaKey) return null;
  const moves = { ArrowLeft: "back", PageUp: "back", ArrowRight: "next", PageDown: "next" };
  return moves[event.key] ?? (/^[1-9a-i]$/.test(event.key) ? `guess ${event.key}` : null);
}
