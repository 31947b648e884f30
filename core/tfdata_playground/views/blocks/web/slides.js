// An exported demo. A film starts when its step is first shown.
const steps = [...document.querySelectorAll(".step")];
let current = 0;

function showStep(index) {
  current = Math.max(0, Math.min(steps.length - 1, index));
  const step = steps[current];
  for (const other of steps) other.hidden = other !== step;
  for (const chart of step.querySelectorAll(".js-plotly-plot")) Plotly.Plots.resize(chart);
  if (step.dataset.seen) return;
  step.dataset.seen = true;
  play(step);
}

document.addEventListener("click", (event) => {
  const choice = event.target.closest("[data-lesson]")?.dataset.lesson;
  if (choice) showStep(current + (choice === "back" ? -1 : 1));
});
document.addEventListener("keydown", (event) => {
  const choice = lessonChoice(event);
  if (!choice || (choice.startsWith("guess") && !steps[current].querySelector(`[data-lesson="${choice}"]`))) return;
  event.preventDefault();
  showStep(current + (choice === "back" ? -1 : 1));
});
showStep(0);
