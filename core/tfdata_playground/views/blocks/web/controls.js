// The controls: switch, slider, number, text and choice. They need nothing but dom.js and controls.css.
//
// `show(spec)` draws a value, and never makes a command. A person's gesture does: a "command" event, whose detail
// says what the control is to be. Whoever answers it calls `show` again.
class Control extends HTMLElement {
  show(spec) {
    const shape = JSON.stringify([spec.kind, spec.label, spec.labelled, spec.options]);
    this.spec = spec;
    if (shape !== this.shape) {
      const focused = [...this.querySelectorAll("input, select, button")].indexOf(document.activeElement);
      this.shape = shape;
      this.parts = CONTROL_KINDS[spec.kind](this);
      this.replaceChildren(this.parts.root);
      this.querySelectorAll("input, select, button")[focused]?.focus({ preventScroll: true });
    }
    this.title = spec.help ?? "";
    for (const part of this.querySelectorAll("input, select, button")) {
      part.disabled = Boolean(spec.disabled);
      if (spec.help) part.setAttribute("aria-description", spec.help);
    }
    this.parts.draw(spec.value);
  }

  // The new value shows at once.
  set(value) {
    this.show({ ...this.spec, value });
    this.dispatchEvent(new CustomEvent("command", { bubbles: true, composed: true, detail: { control: this.spec.key, value } }));
  }

  caption() {
    return this.spec.labelled && el("span.name", { "aria-hidden": "true" }, this.spec.label);
  }
}

function switchControl(control) {
  const box = el("input", { type: "checkbox", role: "switch", onchange: () => control.set(box.checked) });
  return { root: el("label.toggle", {}, box, el("span", {}, control.spec.label)), draw: (on) => (box.checked = on) };
}

// It moves through `stops`, and a drag is one command, at its end.
function sliderControl(control) {
  const shown = el("span.value", { "aria-hidden": "true" });
  let stops = [];
  let dragging = false;
  const paint = () => {
    shown.textContent = stops[range.value];
    range.setAttribute("aria-valuetext", stops[range.value]);
    root.style.setProperty("--share", range.value / Math.max(1, stops.length - 1));
  };
  const release = () =>
    setTimeout(() => {
      dragging = false;
      draw(control.spec.value);
    });
  const range = el("input", {
    type: "range",
    "aria-label": control.spec.label,
    oninput: paint,
    onchange: () => control.set(stops[range.value]),
    onpointerdown: () => (dragging = true),
    onpointerup: release,
    onpointercancel: release,
  });
  const root = el("div.slider", {}, control.caption(), shown, range);
  const draw = (value) => {
    if (dragging) return;
    stops = [...new Set([...control.spec.stops, value])].sort((a, b) => a - b);
    range.max = stops.length - 1;
    range.value = stops.indexOf(value);
    paint();
  };
  return { root, draw };
}

// What is being typed stays, whatever is drawn meanwhile. Enter or leaving the field sends it, and Escape drops it.
function typedField(control, attributes, problemWith) {
  const problem = el("span.problem", { "aria-live": "assertive" });
  let typing = false;
  const draw = (value) => {
    input.placeholder = control.spec.placeholder ?? "";
    if (typing) return;
    input.value = value;
    input.removeAttribute("aria-invalid");
    problem.textContent = "";
  };
  const commit = (text = input.value) => {
    problem.textContent = problemWith(text, input);
    input.setAttribute("aria-invalid", String(Boolean(problem.textContent)));
    if (problem.textContent) return;
    typing = false;
    if (text !== control.spec.value) control.set(text);
  };
  const input = el("input", {
    ...attributes,
    "aria-label": control.spec.label,
    autocomplete: "off",
    spellcheck: "false",
    oninput: () => (typing = true),
    // A field that is taken out of the page is left too, but not by a person.
    onblur: () => queueMicrotask(() => typing && input.isConnected && commit()),
    onkeydown: ({ key }) => {
      if (key === "Enter" && typing) commit();
      if (key === "Escape") {
        typing = false;
        draw(control.spec.value);
      }
    },
  });
  return { input, problem, commit, draw };
}

function textControl(control) {
  const { input, problem, draw } = typedField(control, { type: "text", maxlength: control.spec.longest }, () => "");
  return { root: el("label.typed", {}, control.caption(), el("span.box", {}, input), problem), draw };
}

// Its value is text, because JavaScript would round a 64-bit number.
function numberControl(control) {
  const problemWith = (text, input) => {
    const { low, high, whole, optional } = control.spec;
    const blank = text === "" && !input.validity.badInput;
    const fits = text !== "" && Number(text) >= low && Number(text) <= high && (!whole || Number.isInteger(Number(text)));
    if (fits || (blank && optional)) return "";
    return `Give a ${whole ? "whole " : ""}number from ${low.toLocaleString("en")} to ${high.toLocaleString("en")}.`;
  };
  const field = typedField(control, { type: "number", step: "any" }, problemWith);
  const nudge = (direction) => {
    const { low, high, step } = control.spec;
    const next = Number((Number(field.input.value) + direction * step).toFixed(6));
    field.input.value = Math.min(high, Math.max(low, next));
    field.commit();
  };
  field.input.addEventListener("keydown", (event) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    nudge(direction);
  });
  // The arrow keys do the same, so the keyboard and a screen reader pass over these.
  const stepper = (sign, direction) => el("button", { tabindex: -1, "aria-hidden": "true", onclick: () => nudge(direction) }, sign);
  const box = el("span.box", {}, field.input, stepper("−", -1), stepper("+", 1));
  const draw = (value) => {
    Object.assign(field.input, { min: control.spec.low, max: control.spec.high });
    field.draw(value);
  };
  return { root: el("div.typed", {}, control.caption(), box, field.problem), draw };
}

// A choice's `options` are pairs of a value and its label.
function menuControl(control) {
  const { options, label } = control.spec;
  const onchange = () => control.set(options[menu.selectedIndex][0]);
  const menu = el("select", { "aria-label": label, onchange }, options.map(([value, text]) => el("option", { value }, text)));
  const draw = (chosen) => (menu.selectedIndex = options.findIndex(([value]) => value === chosen));
  return { root: el("div.typed", {}, control.caption(), el("span.box.menu", {}, menu)), draw };
}

function optionButtons(control, attribute, choose, attributes = {}) {
  const { options } = control.spec;
  const buttons = options.map(([value, text]) => el("button", { ...attributes, onclick: () => choose(value) }, text));
  const mark = (isChosen) => buttons.forEach((button, index) => button.setAttribute(attribute, String(isChosen(options[index][0]))));
  return { buttons, mark };
}

function buttonsControl(control) {
  const { buttons, mark } = optionButtons(control, "aria-pressed", (value) => value !== control.spec.value && control.set(value));
  const group = el("div.buttons", { role: "group", "aria-label": control.spec.label }, buttons);
  return { root: el("div", {}, control.caption(), group), draw: (chosen) => mark((value) => value === chosen) };
}

// Any number of them can be chosen.
function ticksControl(control) {
  const tick = (value) => {
    const chosen = control.spec.value;
    control.set(chosen.includes(value) ? chosen.filter((each) => each !== value) : [...chosen, value]);
  };
  const { buttons, mark } = optionButtons(control, "aria-pressed", tick);
  const group = el("div.ticks", { role: "group", "aria-label": control.spec.label }, buttons);
  return { root: el("div", {}, control.caption(), group), draw: (chosen) => mark((value) => chosen.includes(value)) };
}

function tabsControl(control) {
  const { buttons, mark } = optionButtons(control, "aria-selected", (value) => value !== control.spec.value && control.set(value), { role: "tab" });
  const onkeydown = (event) => {
    const now = buttons.indexOf(event.target);
    const next = { ArrowLeft: now - 1, ArrowRight: (now + 1) % buttons.length, Home: 0, End: -1 }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    buttons.at(next).focus();
    buttons.at(next).click();
  };
  const draw = (chosen) => {
    mark((value) => value === chosen);
    for (const button of buttons) button.tabIndex = button.getAttribute("aria-selected") === "true" ? 0 : -1;
  };
  return { root: el("div.tabs", { role: "tablist", "aria-label": control.spec.label, onkeydown }, buttons), draw };
}

const CONTROL_KINDS = {
  switch: switchControl,
  slider: sliderControl,
  text: textControl,
  number: numberControl,
  menu: menuControl,
  buttons: buttonsControl,
  ticks: ticksControl,
  tabs: tabsControl,
};
customElements.define("tfdata-control", Control);
