// Shows HTML made by `figures`. Pointing at an element lights it up in every row; a click follows it.
export default function ({ parentElement, data, setTriggerValue }) {
  let root = parentElement.querySelector(".view");
  if (!root) {
    root = parentElement.appendChild(document.createElement("div"));
    root.className = "view";
  }
  if (root.shown !== data.html) {
    root.innerHTML = root.shown = data.html;
  }
  root.classList.toggle("stale", data.stale);

  const idAt = (event) => event.target.closest("[data-id]")?.dataset.id;
  root.onpointerover = (event) => {
    const id = idAt(event);
    for (const chip of root.querySelectorAll("[data-id]")) {
      chip.classList.toggle("lit", chip.dataset.id === id);
    }
  };
  root.onclick = (event) => idAt(event) && setTriggerValue("follow", idAt(event));
}
