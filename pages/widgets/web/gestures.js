// The gestures that belong to no one part: Streamlit's buttons, the controls and the keys of a lesson.
class Gestures {
  constructor(outbox) {
    this.outbox = outbox;
    this.address = new Address(outbox);
    this.memory = new Memory(outbox);
    document.addEventListener("command", ({ target, detail }) => outbox.send({ do: "control", ...detail }, target.stamp));
    document.addEventListener("click", (event) => this.click(event), true);
    document.addEventListener("keydown", (event) => this.lessonKey(event), true);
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
