// The address holds all of the page's state, so Back, reload and links just work.
const DEFAULTS = {
  list: "rooms", text: "", type: "", has: "", confidence: "0", order: "", fold: data.fold ? "on" : "off",
  units: data.units, room: "", photo: "0", layer: "photo",
};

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
