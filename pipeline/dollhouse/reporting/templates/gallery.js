// The lists of rooms and of photos without one.
const DEFAULTS = {
  list: "rooms", text: "", type: "", has: "", confidence: "0", order: "", fold: data.fold ? "on" : "off",
  units: data.units, room: "", photo: "0", layer: "photo",
};
const ORDERS = {
  "": (a, b) => b.confidence - a.confidence,
  doubtful: (a, b) => a.confidence - b.confidence,
  type: (a, b) => a.room_type.localeCompare(b.room_type),
  pieces: (a, b) => b.kinds.length - a.kinds.length,
  area: (a, b) => b.area - a.area,
  name: (a, b) => a.names[0].localeCompare(b.names[0], undefined, {numeric: true}),
};
const controls = byId("controls"), isSample = data.rooms.length < data.total;
const wanted = ({has}) => has.split(",").filter(Boolean);
let listed = [], listedFor;

function matches(room, now) {
  const text = [...room.names, ...room.columns.map(([, value]) => value)].join("\n").toLowerCase();
  return now.text.toLowerCase().split(/\s+/).every(word => text.includes(word)) && room.confidence >= now.confidence
    && (!now.type || room.room_type == now.type) && wanted(now).every(kind => room.kinds.includes(kind));
}

function link(room, properties, ...children) {
  const onclick = event => event.currentTarget.href = addressWith({room: room.id});
  return make("a", {href: addressWith({room: room.id}), onclick, ...properties}, ...children);
}

function heading(card, ...lines) {
  const small = lines.filter(Boolean).flatMap(line => [make("br"), make("small", {}, line)]);
  return make("p", {className: "users"}, make("b", {}, card.names[0]), ...small);
}

function roomCard(room, copies, {units}) {
  const facts = [spaced(room.room_type), atLeast(room.area, units), `confidence ${room.confidence.toFixed(2)}`];
  if (room.views.length > 1) facts.push(`${room.views.length} photos`);
  if (copies) facts.push(`${copies} more like it${isSample ? " in the sample" : ""}`);
  const chips = [...Map.groupBy(room.kinds, kind => kind)].map(([kind, all]) => chip(kind, all.length));
  const image = make("img", {loading: "lazy", src: picture(room.views[0].pictures.overlay), alt: ""});
  return link(room, {className: "panel card"}, image, heading(room, facts.join(" · ")), make("p", {}, ...chips));
}

function unfitCard(photo) {
  const image = photo.picture ? [make("img", {loading: "lazy", src: picture(photo.picture), alt: ""})] : [];
  return make("div", {className: "panel card"}, ...image, heading(photo, photo.reason, columnsOf(photo)));
}

// A folded room leaves a pointer if its picture is shown in another group, so that no group vanishes.
function showGallery(now) {
  const rooms = data.rooms.filter(room => matches(room, now)).sort(ORDERS[now.order] ?? ORDERS[""]);
  const alike = Map.groupBy(rooms, room => now.fold == "on" ? room.first_copy : room.id);
  const copiesOf = room => alike.get(now.fold == "on" ? room.first_copy : room.id);
  const groupName = room => `${data.group_by}: ${room.group ?? "none"}`;
  const entry = room => {
    const [first, ...others] = copiesOf(room);
    if (first == room) return [roomCard(room, others.length, now)];
    const pointer = ["The same picture as ", link(first, {}, first.names[0]), ` in ${groupName(first)}`];
    return first.group == room.group ? [] : [make("div", {className: "panel"}, heading(room), make("p", {className: "users"}, ...pointer))];
  };
  const groups = [...Map.groupBy(rooms, room => room.group).values()];
  listed = groups.flat().filter(room => copiesOf(room)[0] == room);
  byId("count").textContent = `${listed.length} of ${isSample ? "the sample's " : ""}${data.rooms.length}`;
  byId("gallery").replaceChildren(...groups.flatMap(members => [
    ...data.group_by ? [make("h3", {className: "users"}, groupName(members[0]))] : [],
    make("div", {className: "grid"}, ...members.flatMap(entry)),
  ]));
  if (!rooms.length) byId("gallery").append(make("p", {}, "No room matches."));
}

function showControls(now) {
  for (const name of ["text", "type", "confidence", "order", "units"]) {
    if (controls[name].value != now[name]) controls[name].value = now[name];
  }
  for (const box of controls.querySelectorAll("[name=has]")) box.checked = wanted(now).includes(box.value);
  controls.fold.checked = now.fold == "on";
  controls.least.value = Number(now.confidence).toFixed(2);
}

function showPage() {
  const now = state(), {room, photo, layer, ...ofLists} = now;
  if (listedFor != (listedFor = JSON.stringify(ofLists))) {
    showList(now.list);
    byId("unfit").replaceChildren(...data.unfit.filter(photo => photo.status == now.list).map(unfitCard));
    showControls(now);
    showGallery(now);
  }
  showRoom(data.rooms.find(({id}) => id == room), now);
}

controls.oninput = ({target}) => {
  const form = new FormData(controls);
  const changes = {...Object.fromEntries(form), has: form.getAll("has").join(), fold: form.get("fold") ?? "off"};
  go(changes, target.matches("[type=search], [type=range]"));
};
controls.onsubmit = event => event.preventDefault();
addEventListener("hashchange", showPage);
for (const section of document.querySelectorAll("#charts, #more")) section.open = matchMedia("(min-width: 900px)").matches;
showPage();
