// A room's model in WebGL, seen from outside or from its photo. Points are glTF's: Y up.
const VERTEX = `#version 300 es
layout(location=0) in vec3 point; layout(location=1) in vec3 normal;
layout(location=2) in vec2 place; layout(location=3) in vec4 tint;
uniform mat4 pose, lens, sun;
out vec3 world, facing, inSun; out vec2 uv; out vec4 shade;
void main() {
  world = (pose * vec4(point, 1)).xyz; facing = mat3(pose) * normal; uv = place; shade = tint;
  inSun = (sun * vec4(world + 0.03 * facing, 1)).xyz * 0.5 + 0.5;
  gl_Position = lens * vec4(world, 1);
}`;
const FRAGMENT = `#version 300 es
precision highp float;
uniform sampler2D image; uniform highp sampler2DShadow shadows;
uniform vec4 color; uniform float identity, softness, glow; uniform bool isCut, isPiece;
in vec3 world, facing, inSun; in vec2 uv; in vec4 shade; out vec4 result;
void main() {
  vec4 base = color * shade * texture(image, uv);
  vec3 flatNormal = cross(dFdx(world), dFdy(world));
  if (isCut && base.a < 0.5) discard;
  if (identity >= 0.0) { result = vec4(identity / 255.0, 0, 0, 1); return; }
  float lit = 0.0;
  for (int i = 0; i < 16; i++) {
    vec2 offset = softness * sqrt((float(i) + 0.5) / 16.0) * vec2(cos(2.4 * float(i)), sin(2.4 * float(i)));
    lit += texture(shadows, inSun + vec3(offset, -0.012)) / 16.0;
  }
  vec3 n = normalize(length(facing) > 0.0 ? facing * (gl_FrontFacing ? 1.0 : -1.0) : flatNormal);
  float light = isPiece ? (0.9 + 0.25 * n.y + 0.13 * n.x + 0.08 * n.z) * (0.8 + 0.2 * lit) : 0.55 + 0.45 * lit;
  result = vec4(pow(mix(base.rgb * light, vec3(0.02, 0.12, 0.85), glow), vec3(1.0 / 2.2)), 1);
}`;
const SHADOW_SIDE = 1024, SOFTNESS = 0.07, NEAR = 0.05, FAR = 200;
const WIDTHS = {SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4};
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const yUp = ([x, y, z]) => [x, z, -y];

// For focal lengths, and a shift of the principal point, in half sides of the canvas.
function perspective(across, up, right = 0, high = 0) {
  const depth = (FAR + NEAR) / (NEAR - FAR), offset = 2 * FAR * NEAR / (NEAR - FAR);
  return new DOMMatrix([across, 0, 0, 0, 0, up, 0, 0, -right, -high, depth, -1, 0, 0, offset, 0]);
}

class Viewer {
  // Null where the browser has no WebGL. It draws aside, since without a GPU Chromium clips a scrolled WebGL canvas wrongly.
  static on(canvas, listener) {
    const gl = make("canvas").getContext("webgl2");
    return gl && new Viewer(canvas, gl, listener);
  }

  constructor(canvas, gl, listener) {
    Object.assign(this, {canvas, gl, listener, parts: [], owners: [], litter: [], program: gl.createProgram()});
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enable(gl.DEPTH_TEST);
    gl.vertexAttrib4f(3, 1, 1, 1, 1);
    gl.uniform1i(this.at("shadows"), 1);
    this.white = this.texture(new ImageData(new Uint8ClampedArray([255, 255, 255, 255]), 1));
    [this.shadows, this.noShadows] = [SHADOW_SIDE, 1].map(side => this.depthTexture(side));
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget = gl.createFramebuffer());
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, this.shadows, 0);
    gl.drawBuffers([gl.NONE]);
    this.listen();
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  at(name) {
    return (this.places ??= {})[name] ??= this.gl.getUniformLocation(this.program, name);
  }

  texture(image) {
    const {gl} = this, texture = gl.createTexture();
    gl.activeTexture(gl.TEXTURE0);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.SRGB8_ALPHA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    return texture;
  }

  depthTexture(side) {
    const {gl} = this, texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.DEPTH_COMPONENT24, side, side);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    return texture;
  }

  upload({attributes, indices}) {
    const {gl} = this, array = gl.createVertexArray();
    const fill = (target, {bytes}) => {
      const buffer = gl.createBuffer();
      gl.bindBuffer(target, buffer);
      gl.bufferData(target, bytes, gl.STATIC_DRAW);
      this.litter.push(() => gl.deleteBuffer(buffer));
    };
    gl.bindVertexArray(array);
    fill(gl.ELEMENT_ARRAY_BUFFER, indices);
    attributes.forEach((own, place) => {
      if (!own) return;
      fill(gl.ARRAY_BUFFER, own);
      gl.enableVertexAttribArray(place);
      gl.vertexAttribPointer(place, WIDTHS[own.type], own.componentType, !!own.normalized, 0, own.byteOffset ?? 0);
    });
    this.litter.push(() => gl.deleteVertexArray(array));
    return array;
  }

  show(parts, size) {
    const {gl} = this, textures = new Map([[undefined, this.white]]);
    for (const remove of this.litter.splice(0)) remove();
    for (const image of new Set(parts.map(part => part.image).filter(Boolean))) {
      textures.set(image, this.texture(image));
      this.litter.push(() => gl.deleteTexture(textures.get(image)));
    }
    this.parts = parts.map(part => ({...part, array: this.upload(part), texture: textures.get(part.image)}));
    this.owners = [undefined, ...new Set(parts.map(part => part.owner).filter(Boolean))];
    Object.assign(this, {span: Math.hypot(...size), middle: yUp([size[0] / 2, size[1] / 2, 0.4 * size[2]]), selected: undefined});
    this.sun = new DOMMatrix().scale(1.8 / this.span, 1.8 / this.span, -1.8 / this.span)
      .rotateAxisAngle(1, 0, 0, 84).translate(...this.middle.map(value => -value));
    gl.uniformMatrix4fv(this.at("sun"), false, this.sun.toFloat32Array());
    gl.uniform1f(this.at("softness"), SOFTNESS / this.span);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowTarget);
    gl.viewport(0, 0, SHADOW_SIDE, SHADOW_SIDE);
    this.pass(this.sun, this.parts.filter(part => part.owner), this.noShadows, true);
  }

  // From outside, at first from behind the photo's camera; or else `fromPhoto`.
  aim(camera, fromPhoto) {
    const [x, y] = camera.rotation[2], turn = Math.atan2(x, y) * 180 / Math.PI + 15;
    Object.assign(this, {camera, fromPhoto, turn, tilt: 35, distance: 1.75 * this.span, target: this.middle});
    this.draw();
  }

  orbit() {
    return new DOMMatrix().rotateAxisAngle(1, 0, 0, this.tilt).rotateAxisAngle(0, 1, 0, this.turn);
  }

  lens() {
    const {width, height} = this.canvas;
    if (!this.fromPhoto) {
      const focal = 3.4 * Math.min(width, height);
      return perspective(focal / width, focal / height).translate(0, 0, -this.distance)
        .multiply(this.orbit()).translate(...this.target.map(value => -value));
    }
    const {focal_px, principal_point: [u, v], rotation, position, ...photo} = this.camera;
    const scale = 2 * Math.min(width / photo.width, height / photo.height), [right, down, ahead] = rotation.map(yUp);
    const turn = new DOMMatrix([...[0, 1, 2].flatMap(i => [right[i], -down[i], -ahead[i], 0]), 0, 0, 0, 1]);
    const shift = [scale * (u - photo.width / 2) / width, scale * (photo.height / 2 - v) / height];
    return perspective(scale * focal_px / width, scale * focal_px / height, ...shift)
      .multiply(turn).translate(...yUp(position).map(value => -value));
  }

  draw(asIdentities = false) {
    if (!this.camera) return;
    const {gl, canvas} = this;
    [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map(side => side * Math.min(devicePixelRatio, 2));
    if (!canvas.width) return;
    for (const side of ["width", "height"]) if (gl.canvas[side] != canvas[side]) gl.canvas[side] = canvas[side];
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, canvas.width, canvas.height);
    if (this.fromPhoto) {
      gl.clear(gl.COLOR_BUFFER_BIT);
      const scale = Math.min(canvas.width / this.camera.width, canvas.height / this.camera.height);
      const [width, height] = [scale * this.camera.width, scale * this.camera.height];
      gl.enable(gl.SCISSOR_TEST);
      gl.scissor((canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
    }
    this.pass(this.lens(), this.parts, this.shadows, asIdentities);
    gl.disable(gl.SCISSOR_TEST);
    if (!asIdentities) canvas.getContext("2d").drawImage(gl.canvas, 0, 0);
  }

  pass(lens, parts, shadows, asIdentities) {
    const {gl} = this;
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.activeTexture(gl.TEXTURE1);
    gl.bindTexture(gl.TEXTURE_2D, shadows);
    gl.activeTexture(gl.TEXTURE0);
    gl.uniformMatrix4fv(this.at("lens"), false, lens.toFloat32Array());
    for (const {owner, pose, color, isCut, doubleSided, array, texture, indices} of parts) {
      gl[doubleSided ? "disable" : "enable"](gl.CULL_FACE);
      gl.uniformMatrix4fv(this.at("pose"), false, pose.toFloat32Array());
      gl.uniform4fv(this.at("color"), color);
      gl.uniform1i(this.at("isCut"), isCut);
      gl.uniform1i(this.at("isPiece"), !!owner);
      gl.uniform1f(this.at("glow"), owner && owner == this.selected ? 0.35 : 0);
      gl.uniform1f(this.at("identity"), asIdentities ? this.owners.indexOf(owner) : -1);
      gl.bindTexture(gl.TEXTURE_2D, texture);
      gl.bindVertexArray(array);
      gl.drawElements(gl.TRIANGLES, indices.count, indices.componentType, indices.byteOffset ?? 0);
    }
  }

  // The name of the piece at a place on the canvas, in CSS pixels.
  pieceAt(x, y) {
    const {gl, canvas} = this, pixel = new Uint8Array(4), scale = canvas.width / canvas.clientWidth;
    this.draw(true);
    gl.readPixels(x * scale, canvas.height - y * scale, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    this.draw();
    return this.owners[pixel[0]];
  }

  select(name) {
    this.selected = name;
    this.draw();
  }

  move({turn = [0, 0], pan = [0, 0], zoom = 1}) {
    if (this.fromPhoto) return;
    const perPixel = this.distance / 1.7 / this.canvas.clientHeight;
    const {x, y, z} = this.orbit().inverse().transformPoint({x: -pan[0] * perPixel, y: pan[1] * perPixel, w: 0});
    this.target = [x, y, z].map((step, axis) => this.target[axis] + step);
    this.turn += turn[0] / 2.5;
    this.tilt = clamp(this.tilt + turn[1] / 3, 2, 90);
    this.distance = clamp(this.distance / zoom, 0.2 * this.span, 4 * this.span);
    this.frame ||= requestAnimationFrame(() => { this.frame = 0; this.draw() });
  }

  // One finger or the left button turns. Two fingers, the right button or Shift pan. A pinch or the wheel zooms.
  listen() {
    const {canvas} = this, fingers = new Map();
    const apart = () => Math.hypot(...[...fingers.values()].reduce((one, other) => [one[0] - other[0], one[1] - other[1]]));
    let travelled = 0;
    canvas.onpointerdown = event => {
      canvas.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, [event.clientX, event.clientY]);
      travelled = 0;
    };
    canvas.onpointermove = ({pointerId, clientX, clientY, buttons, shiftKey}) => {
      if (!fingers.has(pointerId)) return;
      const [x, y] = fingers.get(pointerId), step = [clientX - x, clientY - y], before = apart();
      fingers.set(pointerId, [clientX, clientY]);
      travelled += Math.hypot(...step);
      if (fingers.size > 1) this.move({pan: step.map(value => value / 2), zoom: apart() / before});
      else this.move(buttons > 1 || shiftKey ? {pan: step} : {turn: step});
    };
    canvas.onpointerup = canvas.onpointercancel = event => fingers.delete(event.pointerId);
    canvas.onclick = event => travelled < 5 && this.listener(this.pieceAt(event.offsetX, event.offsetY));
    canvas.oncontextmenu = event => event.preventDefault();
    canvas.onwheel = event => {
      event.preventDefault();
      this.move({zoom: Math.exp(-event.deltaY / 600)});
    };
  }
}
