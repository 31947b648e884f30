// Build: the button beside a sound plays it, or stops it.
players[".listen"] = (button) => {
  const sound = button.nextElementSibling;
  button.onclick = () => (sound.paused ? sound.play() : sound.load());
};
