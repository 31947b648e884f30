// A view's script adds here what brings its pictures to life: a function for each selector.
const players = {};
function play(root) {
  for (const [selector, player] of Object.entries(players)) root.querySelectorAll(selector).forEach(player);
}
