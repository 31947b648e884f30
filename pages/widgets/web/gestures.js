// The gestures that belong to no one part: Streamlit's buttons, the controls, Undo, pasted code and the keys of a lesson.
// The chain cannot listen for them, because it is drawn last.
class Gestures {
  constructor(outbox) {
    this.outbox = outbox;
    this.address = new Address(outbox);
    this.memory = new Memory(outbox);
    document.addEventListener("command", ({ target, detail }) => outbox.send({ do: "control", ...detail }, target.stamp));
    document.addEventListener("click", (event) => this.click(event), true);
    document.addEventListener("keydown", (event) => this.lessonKey(event), true);
    document.addEventListener("keydown", (event) => this.undoKey(event), true);
    document.addEventListener("paste", (event) => this.paste(event));
  }

  // A button that makes a command takes its place among the other gestures. Any other acts on the page as it is
  // drawn, so it waits for the page to show what was typed just before the click.
  click(event) {
    // On a phone the chain's drawer holds the page links, and would hide the page that one of them opens.
    if (event.target.closest("[data-testid=stSidebarNavLink]")) {
      setTimeout(() => document.querySelector("[data-testid=stSidebarCollapseButton] button")?.click());
    }
    const button = event.target.closest("[data-testid=stButton] button, [data-testid=stDownloadButton] button");
    const key = button?.closest("[class*=st-key-press-]")?.className.match(/st-key-(press-\w+)/)[1];
    if (!button || (!key && !(this.drawn && this.outbox.isBehind(this.drawn)))) return;
    event.preventDefault();
    event.stopPropagation();
    if (key) this.outbox.send({ do: "control", control: key, value: null });
    else this.held = button;
  }

  // The page has been drawn to its end with this stamp. By then it is known whether it has earned a tick.
  pageDrawn({ stamp, memory }) {
    this.drawn = stamp;
    this.memory.update(memory, stamp);
    const { held } = this;
    if (!held || this.outbox.isBehind(stamp)) return;
    this.held = null;
    const same = (button) => button.textContent === held.textContent && button.checkVisibility();
    setTimeout(() => (held.isConnected ? held : [...document.querySelectorAll("button")].find(same))?.click());
  }

  undoKey(event) {
    const typing = event.composedPath()[0].matches?.("input:not([type=checkbox], [type=radio], [type=range]), textarea");
    if (typing || !(event.ctrlKey || event.metaKey) || event.key?.toLowerCase() !== "z") return;
    event.preventDefault(); // the browser would also undo the last typing, in whichever field that was
    this.outbox.send({ do: event.shiftKey ? "redo" : "undo" });
  }

  paste(event) {
    const text = event.clipboardData.getData("text");
    const typing = event.composedPath()[0].matches?.("input, textarea, [contenteditable]");
    if (typing || !/Dataset|dataset|\.(map|batch|shuffle|prefetch)\(/.test(text)) return;
    this.pasted = text;
    this.handOverPaste();
  }

  // Code that was pasted before the chain was first drawn waits for it.
  handOverPaste() {
    if (!this.pasted || !window.chainEditor?.data) return;
    window.chainEditor.code.paste(this.pasted);
    this.pasted = null;
  }

  lessonKey(event) {
    const choice = this.inLesson && lessonChoice(event);
    if (!choice) return;
    event.preventDefault();
    event.stopPropagation();
    this.outbox.send({ do: "lesson", choice });
  }
}

export default function ({ data: [data], setStateValue }) {
  const outbox = (window.outbox ??= new Outbox());
  outbox.update(data.stamp, setStateValue);
  window.gestures ??= new Gestures(outbox);
  window.gestures.inLesson = data.inLesson;
  window.gestures.address.update(data.query, data.stamp);
  document.dispatchEvent(new Event("outbox-ready"));
}
