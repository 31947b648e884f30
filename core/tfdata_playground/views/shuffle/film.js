// Plays the moves of figure.py: elements go into the buffer, are drawn from it and form batches.
const FILL_FRAMES = 12;
const SPEEDS = { slow: 900, normal: 350, fast: 40 }; // milliseconds for a frame

// Each frame says how many elements have gone in, and how many have been drawn.
function framesOf({ buffer, names, draws }) {
  const fills = Math.min(buffer, FILL_FRAMES);
  const frames = Array.from({ length: fills + 1 }, (_, n) => [Math.round((n * buffer) / Math.max(1, fills)), 0]);
  draws.forEach((_, n) => {
    frames.push([Math.min(buffer + n, names.length), n + 1]);
    if (buffer + n < names.length) frames.push([buffer + n + 1, n + 1]);
  });
  return frames;
}

class Film {
  frame = 0;
  speed = "normal";

  constructor(root) {
    Object.assign(this, JSON.parse(root.dataset.moves), { root });
    this.frames = framesOf(this);
    this.slots = this.names.map((_, n) => n);
    this.draws.forEach((drawn, n) => (this.slots[this.buffer + n] = this.slots[drawn]));
    this.drawnAt = new Map(this.draws.map((drawn, n) => [drawn, n]));
    this.chips = this.names.map((name, n) => {
      const [background, color] = this.colours[this.groups[n]];
      return el("span.piece", { title: `stored at ${name}`, style: `background: ${background}; color: ${color}` }, name);
    });
    this.player = el("button.main", { onclick: () => this.play(!this.timer) });
    this.slider = el("input", { type: "range", max: this.frames.length - 1, "aria-label": "Frame" });
    this.slider.oninput = () => this.go(Number(this.slider.value));
    this.caption = el("p.caption");
    this.zones = ["Waiting", `Buffer of ${this.buffer.toLocaleString("en")}`, this.batched ? "Batches" : "Output"].map(
      (title) => el("div.zone", {}, el("small", {}, title)),
    );
    this.brackets = el("div");
    this.stage = el("div.stage", { "aria-hidden": "true" }, this.zones, this.brackets, this.chips);
    const onchange = ({ target }) => ((this.speed = target.value), this.play(Boolean(this.timer)));
    const tools = [
      this.player,
      el("button", { onclick: () => this.go(this.frame - 1) }, "Back"),
      el("button", { onclick: () => this.go(this.frame + 1) }, "Step"),
      this.slider,
      select({ "aria-label": "Speed", onchange }, Object.keys(SPEEDS), this.speed),
    ];
    root.append(el("div.tools", {}, tools), this.caption, this.stage);
    this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    new ResizeObserver(() => this.root.isConnected && this.arrange()).observe(root);
  }

  play(on) {
    clearInterval(this.timer);
    if (on && this.frame === this.frames.length - 1) this.frame = 0;
    const tick = () => {
      if (!this.root.isConnected || this.frame === this.frames.length - 1) return this.play(false);
      this.frame += 1;
      this.draw();
    };
    this.timer = on ? setInterval(tick, SPEEDS[this.speed]) : null;
    this.player.textContent = on ? "Pause" : "Play";
    this.caption.setAttribute("aria-live", on ? "off" : "polite");
    this.stage.style.setProperty("--move", `${Math.min(300, SPEEDS[this.speed] * 2)}ms`);
  }

  go(frame) {
    this.play(false);
    this.frame = Math.max(0, Math.min(this.frames.length - 1, frame));
    this.draw();
  }

  // Picks the largest pieces with which the buffer fits, and gives every draw its place in the output.
  arrange() {
    const width = this.root.clientWidth - 24;
    const height = Math.max(250, Math.min(440, innerHeight - this.stage.getBoundingClientRect().top - 150));
    if (width < 50 || width === this.width) return;
    const rows = (size) => Math.ceil(this.buffer / Math.floor(width / size));
    let size = 54;
    while (size > 5 && rows(size) * size > Math.min(0.45 * height, height - 3 * size - 90)) size -= 1;
    const columns = Math.floor(width / size);
    const tops = [0, size + 30, size + 60 + rows(size) * size];
    this.outputRows = Math.max(1, Math.floor((height - tops[2] - 26) / (size + 6)));
    Object.assign(this, { width, size, columns, tops });
    this.zones.forEach((zone, n) => {
      zone.style.cssText = `top: ${tops[n]}px; height: ${(tops[n + 1] ?? height + 4) - tops[n] - 4}px`;
    });
    this.stage.style.height = `${height}px`;
    this.stage.style.setProperty("--size", `${size - (size > 12 ? 3 : 1)}px`);
    const longest = Math.max(2, ...this.names.map((name) => name.length));
    const letters = Math.min(size * 0.42, (size * 1.5) / longest);
    this.stage.style.fontSize = `${letters < 8 ? 0 : letters}px`;
    let [x, y] = [0, 0];
    this.places = this.batches.map((batch, n) => {
      if (batch < 0) return null;
      if (x && this.batched && batch !== this.batches.slice(0, n).findLast((other) => other >= 0)) {
        const length = this.batches.filter((other) => other === batch).length;
        x += x + 0.4 + length > columns ? columns : 0.4;
      }
      if (x + 1 > columns) [x, y] = [0, y + 1];
      return [x++, y];
    });
    this.draw();
  }

  draw() {
    if (!this.places) return;
    const [entered, drawn] = this.frames[this.frame];
    const { size, columns, tops } = this;
    const lastRow = this.places.slice(0, drawn).findLast(Boolean)?.[1] ?? 0;
    const scrolled = Math.max(0, lastRow + 1 - this.outputRows);
    const inOutput = ([x, y]) => [x * size, tops[2] + (y - scrolled) * (size + 6), y >= scrolled];
    this.chips.forEach((chip, n) => {
      const turn = this.drawnAt.get(n) ?? Infinity;
      let place = [(this.slots[n] % columns) * size, tops[1] + Math.floor(this.slots[n] / columns) * size, true];
      if (n >= entered) place = [Math.min(n - entered, columns - 1) * size, 0, n - entered < columns];
      else if (turn < drawn) place = this.places[turn] ? inOutput(this.places[turn]) : [0, tops[2], false];
      const state = `${place} ${turn === drawn - 1}`;
      if (chip.state === state) return;
      chip.state = state;
      chip.dataset.zone = n >= entered ? "waiting" : turn < drawn ? "output" : "buffer";
      chip.dataset.turn = turn;
      chip.style.translate = `${place[0] + 12}px ${place[1] + 22}px`;
      chip.style.opacity = Number(place[2]);
      chip.classList.toggle("latest", turn === drawn - 1);
    });
    this.brackets.replaceChildren(...(this.batched && !this.ofBatches ? this.outlines(drawn, inOutput) : []));
    this.slider.value = this.frame;
    this.caption.textContent = this.describe(entered, drawn);
  }

  outlines(drawn, inOutput) {
    const placed = this.places.slice(0, drawn).flatMap((place, n) => (place ? [{ place, batch: this.batches[n] }] : []));
    return [...Map.groupBy(placed, ({ place, batch }) => `${batch} ${place[1]}`).values()].flatMap((run) => {
      const [[left, top, shown], [right]] = [inOutput(run[0].place), inOutput(run.at(-1).place)];
      const box = `left: ${left + 9}px; top: ${top + 19}px; width: ${right - left + this.size + 3}px`;
      return shown ? [el("div.bracket", { style: box })] : [];
    });
  }

  describe(entered, drawn) {
    const [enteredBefore, drawnBefore] = this.frames[Math.max(0, this.frame - 1)];
    const end = this.frame < this.frames.length - 1 ? "" : this.whole ? " That was the epoch." : " The film stops here.";
    if (!drawn) return `Nothing comes out until the buffer is full: ${entered} of ${this.buffer}.${end}`;
    if (drawn === drawnBefore && entered > enteredBefore) return `${this.names[entered - 1]} takes the free place.${end}`;
    const batch = this.batches[drawn - 1];
    const fate = batch < 0 ? ", and does not reach the end" : this.batched ? `, into batch ${batch + 1}` : "";
    const rest = this.whole && entered === this.names.length && !end ? " Nothing is left to read." : "";
    return `${this.names[this.draws[drawn - 1]]} is drawn at random${fate}.${rest}${end}`;
  }
}

players[".film"] = (root) => new Film(root);
