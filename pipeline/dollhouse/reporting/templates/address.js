// The address holds all of the page's state, so Back, reload and links just work. A page states its DEFAULTS.
function state() {
  return {...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1)))};
}

function addressWith(changes) {
  const stated = Object.entries({...state(), ...changes}).filter(([name, value]) => value != DEFAULTS[name]);
  return `#${new URLSearchParams(stated)}`;
}

// A small step, such as a typed letter, is no entry in the history.
function go(changes, isSmall = false) {
  history[isSmall ? "replaceState" : "pushState"](null, "", addressWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

// Shows the section that the tiles at the top choose.
function showList(chosen) {
  for (const tile of document.querySelectorAll("[data-list]")) {
    const {list} = tile.dataset;
    byId(list).hidden = list != chosen;
    Object.assign(tile, {ariaCurrent: list == chosen, href: addressWith({list, room: DEFAULTS.room})});
  }
}
