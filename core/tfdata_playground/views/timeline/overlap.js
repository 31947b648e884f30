// Play and Step for the overlap picture. Each event is [panel, place on the axis from 0 to 1, sentence].
const SECONDS_FOR_AN_EVENT = 1.3;

players[".overlap"] = playOverlap;
function playOverlap(root) {
  const events = JSON.parse(root.dataset.events);
  const veils = [...root.querySelectorAll(".veil")];
  const caption = root.querySelector(".caption");
  const play = root.querySelector("[data-do=play]");
  let shown = events.length; // the whole picture
  let timer = null;

  const draw = () => {
    const [panel, place, sentence] = events[shown] ?? [veils.length, 1, ""];
    veils.forEach((veil, index) => {
      veil.style.left = `${100 * (index < panel ? 1 : index > panel ? 0 : place)}%`;
    });
    caption.textContent = sentence;
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  };
  const step = () => {
    shown = (shown + 1) % (events.length + 1);
    if (shown === events.length || !root.isConnected) pause();
    draw();
  };

  play.onclick = () => {
    if (timer) return pause();
    play.textContent = "Pause";
    timer = setInterval(step, 1000 * SECONDS_FOR_AN_EVENT);
    step();
  };
  root.querySelector("[data-do=step]").onclick = () => {
    pause();
    step();
  };
}
