// Shows HTML made by `figures`. Pointing at an element lights it up in every row; a click reports it.
const TYPING = "input:not([type=checkbox]), textarea, select, [role=slider], [role=tab], [role=listbox]";

export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".view") ?? parentElement.appendChild(el("div.view"));
  const choiceOf = (element) => element?.dataset.choose ?? element?.dataset.id;
  const choosable = () => [...root.querySelectorAll("[data-id], [data-choose]")];
  if (root.shown !== data.html) {
    const focused = choosable().indexOf(parentElement.activeElement);
    root.innerHTML = root.shown = data.html;
    choosable()[focused]?.focus({ preventScroll: true });
    root.querySelectorAll(".film").forEach(playFilm);
    root.querySelectorAll(".overlap").forEach(playOverlap);
  }
  root.classList.toggle("stale", data.stale);
  root.classList.toggle("large", data.large);

  root.onpointerover = (event) => {
    const id = event.target.closest("[data-id]")?.dataset.id;
    for (const chip of root.querySelectorAll("[data-id]")) {
      chip.classList.toggle("lit", chip.dataset.id === id);
    }
  };
  root.onclick = (event) => {
    const choice = choiceOf(event.target.closest("[data-id], [data-choose]"));
    if (choice) setTriggerValue("choose", choice);
    const frame = event.target.closest("[data-enlarge]");
    if (frame) enlarge(frame, root);
  };
  root.onkeydown = (event) => event.key === "Enter" && event.target.matches("tr") && event.target.click();

  // A button's keys work anywhere on the page, unless they already mean something there.
  root.onanykey ??= (event) => {
    const button = [...root.querySelectorAll("[data-keys]")].find((b) => b.dataset.keys.split(" ").includes(event.key));
    const taken = !event.key?.startsWith("Page") && event.composedPath()[0].matches?.(TYPING);
    if (!button || taken || !root.isConnected || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    button.click();
  };
  root.onstages ??= ({ detail: { stages, lane } }) => {
    for (const part of root.querySelectorAll("[data-stage], [data-lane]")) {
      part.classList.toggle("pointed", stages.includes(part.dataset.stage) || part.dataset.lane === lane);
    }
  };
  document.addEventListener("keydown", root.onanykey, true);
  document.addEventListener("stages-pointed", root.onstages);
  return () => {
    document.removeEventListener("keydown", root.onanykey, true);
    document.removeEventListener("stages-pointed", root.onstages);
  };
}
