// Shows a view's picture. Pointing at an element lights it up in every row; a click reports it.
export default async function ({ parentElement, data: [data] }) {
  await outboxReady;
  const root = parentElement.querySelector(".view") ?? parentElement.appendChild(el("div.view"));
  const choiceOf = (element) => element?.dataset.choose ?? element?.dataset.id;
  const choosable = () => [...root.querySelectorAll("[data-id], [data-choose]")];
  if (root.shown !== data.html) {
    const focused = choosable().indexOf(parentElement.activeElement);
    root.innerHTML = root.shown = data.html;
    choosable()[focused]?.focus({ preventScroll: true });
    play(root);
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
    if (choice) window.outbox.send({ do: "control", control: data.key, value: choice }, data.stamp);
    const step = event.target.closest("[data-lesson]")?.dataset.lesson;
    if (step) window.outbox.send({ do: "lesson", choice: step }, data.stamp);
    const frame = event.target.closest("[data-enlarge]");
    if (frame) enlarge(frame, root);
  };
  root.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.matches("tr")) event.target.click();
  };

  root.onstages ??= ({ detail: { stages, lane } }) => {
    for (const part of root.querySelectorAll("[data-stage], [data-lane]")) {
      part.classList.toggle("pointed", stages.includes(part.dataset.stage) || part.dataset.lane === lane);
    }
  };
  document.addEventListener("stages-pointed", root.onstages);
  return () => document.removeEventListener("stages-pointed", root.onstages);
}
