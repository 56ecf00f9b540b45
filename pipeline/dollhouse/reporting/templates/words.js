// The report's words for pieces and sizes.
const FOOT = 0.3048;
const picture = name => `pictures/${name}`;
const columnsOf = card => card.columns.map(([name, value]) => `${name}: ${value}`).join(" · ");

function chip(kind, count = 1) {
  const text = spaced(kind) + (count > 1 ? ` × ${count}` : "");
  return make("span", {className: "chip", style: `border-color: ${data.colors[kind]}`}, text);
}

function atLeast(squareMetres, units) {
  if (units == "imperial") return `at least ${Math.floor(squareMetres / FOOT ** 2)} sq ft`;
  return `at least ${(Math.floor(10 * squareMetres) / 10).toFixed(1)} m²`;
}

function sides(metres, interval, units) {
  const [numbers, unit] = units == "imperial"
    ? [metres.map(side => Math.round(12 * side / FOOT)), "in"]
    : [metres.map(side => side.toFixed(2)), "m"];
  const doubt = interval ? ` ±${Math.round(100 * Math.log(interval[1]))}%` : "";
  return `${numbers.join(" × ")}\u00a0${unit}${doubt}`;
}
