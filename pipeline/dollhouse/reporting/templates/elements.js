// Users' text only ever becomes text nodes.
const byId = id => document.getElementById(id);
const spaced = name => name.replaceAll("_", " ");

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
