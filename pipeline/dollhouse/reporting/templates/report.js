// Users' text only ever becomes text nodes.
const [controls, gallery, detail, view] = ["controls", "gallery", "detail", "view"].map(id => document.getElementById(id));
const viewer = new Viewer(detail.querySelector("canvas"));
const spaced = name => name.replaceAll("_", " ");
const area = value => `≥ ${value.toFixed(1)} m²`;
const kindsIn = room => [...room.objects.map(item => item.category), ...(room.room.openings ?? []).map(item => item.kind)];
const orders = {
  confident: (a, b) => b.confidence - a.confidence,
  doubtful: (a, b) => a.confidence - b.confidence,
  type: (a, b) => a.room_type.localeCompare(b.room_type),
  pieces: (a, b) => b.objects.length - a.objects.length,
  area: (a, b) => b.area - a.area,
  name: (a, b) => a.name.localeCompare(b.name, undefined, {numeric: true}),
};
let listed = [], current, layer = "overlay";

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(key(item), [...groups.get(key(item)) ?? [], item]);
  return [...groups];
}

function chip(category, text) {
  return make("span", {className: "chip", style: `border-color: ${data.colors[category]}`}, text);
}

function card(room) {
  const facts = [spaced(room.room_type), `confidence ${room.confidence.toFixed(2)}`, area(room.area)];
  if (room.views.length > 1) facts.push(`${room.views.length} photos`);
  if (controls.fold.checked && room.copies) facts.push(`${room.copies} more like it`);
  const chips = grouped(kindsIn(room), kind => kind).map(([category, items]) =>
    chip(category, spaced(category) + (items.length > 1 ? ` × ${items.length}` : "")));
  return make("button", {className: "panel card", onclick: () => open(room)},
    make("img", {loading: "lazy", src: `pictures/${room.id}-overlay.jpg`, alt: ""}),
    make("p", {}, make("b", {title: room.path}, room.name), make("br"), make("small", {}, facts.join(" · "))),
    make("p", {}, ...chips));
}

function list() {
  const {text, type, has, confidence, order, fold, least} = controls.elements;
  const rooms = data.rooms.filter(room =>
    room.paths.some(path => path.toLowerCase().includes(text.value.toLowerCase())) && room.confidence >= confidence.value
    && (!type.value || room.room_type == type.value) && !(fold.checked && room.copies < 0)
    && (!has.value || kindsIn(room).includes(has.value))).sort(orders[order.value]);
  const groups = grouped(rooms, room => room.group), column = gallery.dataset.group;
  listed = groups.flatMap(([, members]) => members);
  least.value = Number(confidence.value).toFixed(2);
  document.getElementById("count").textContent = `${rooms.length} shown`;
  gallery.replaceChildren(...groups.flatMap(([name, members]) => [
    ...column ? [make("h3", {}, `${column}: ${name ?? "none"}`)] : [],
    make("div", {className: "grid"}, ...members.map(card)),
  ]));
}

function showLayer(name) {
  layer = name;
  document.getElementById("layer").src = `pictures/${current.views[view.selectedIndex].id}-${layer}.jpg`;
  detail.querySelector(".heading small").textContent = current.paths[view.selectedIndex];
  for (const tab of detail.querySelectorAll("[data-layer]")) tab.ariaPressed = tab.dataset.layer == layer;
}

function open(room) {
  const row = (...cells) => make("tr", {}, ...cells.map(cell => make("td", {}, cell)));
  const doubt = room.scale_interval ? ` ± ${Math.round(100 * Math.log(room.scale_interval[1]))}%` : "";
  const sides = size => `${size.map(side => side.toFixed(2)).join(" × ")} m${doubt}`;
  current = room;
  detail.querySelector("h2").textContent = room.name;
  view.replaceChildren(...room.views.map((_, number) => make("option", {}, `Photo ${number + 1} of ${room.views.length}`)));
  view.hidden = room.views.length < 2;
  document.getElementById("plan").src = `pictures/${room.id}-plan.svg`;
  detail.querySelector("table").replaceChildren(
    row(make("b", {}, spaced(room.room_type)), `floor ${area(room.area)}`, `free ${area(room.free_area)}`,
      `confidence ${room.confidence.toFixed(2)}`),
    ...room.conflicts.map(text => make("tr", {}, make("td", {colSpan: 4}, text))),
    ...(room.room.openings ?? []).map(({kind, start, end, bottom, top, score}) => row(
      chip(kind, kind), sides([Math.hypot(end[0] - start[0], end[1] - start[1]), top - bottom]), `score ${score.toFixed(2)}`, "")),
    ...room.objects.map(item => row(
      chip(item.category, spaced(item.category)), sides(item.size),
      item.visible ? `${Math.round(100 * item.visible)}% in view` : "inferred",
      [item.title ?? item.asset, item.product_id, item.credit].filter(Boolean).join(" · "))));
  showLayer(layer);
  viewer.show(room);
  if (!detail.open) detail.showModal();
  history.replaceState(null, "", `#${room.id}`);
}

const step = by => open(listed.at((listed.indexOf(current) + by) % listed.length));
detail.onclick = ({target}) => {
  if (target.dataset.layer) showLayer(target.dataset.layer);
  else if (target.dataset.step) Number(target.dataset.step) ? step(Number(target.dataset.step)) : detail.close();
};
detail.onkeydown = ({key}) => key.match(/^Arrow(Left|Right)$/) && step(key == "ArrowLeft" ? -1 : 1);
detail.onclose = () => history.replaceState(null, "", "#");
view.onchange = () => showLayer(layer);
controls.oninput = list;
controls.onsubmit = event => event.preventDefault();
list();
data.rooms.filter(room => location.hash == `#${room.id}`).forEach(open);
