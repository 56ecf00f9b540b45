// A room to turn. It is rasterised here because WebGL is missing on many servers and remote desktops.
class Viewer {
  constructor(canvas) {
    Object.assign(this, {canvas, triangles: [], turn: 0, tilt: 0.7, zoom: 1});
    canvas.onpointerdown = event => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = event => {
      if (!event.buttons) return;
      this.turn += event.movementX / 120;
      this.tilt = Math.min(Math.max(this.tilt + event.movementY / 160, 0.05), 1.57);
      this.draw();
    };
    canvas.onwheel = event => {
      event.preventDefault();
      this.zoom = Math.min(Math.max(this.zoom * Math.exp(-event.deltaY / 600), 0.5), 4);
      this.draw();
    };
  }

  show({room, shell, views, objects}) {
    const bytes = text => Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
    const pale = color => color.map(value => 0.3 * value + 0.7 * 255);
    this.size = room.max;
    const shellColors = {floor: [205, 180, 148], seen: [186, 200, 216], assumed: [250, 250, 252], door: [176, 140, 104], window: [196, 222, 240]};
    this.triangles = shell.filter(face => face.kind in shellColors).flatMap(
      face => face.triangles.map(corners => [corners, shellColors[face.kind]]));
    for (const item of objects) {
      const mesh = data.meshes[item.mesh], colors = bytes(mesh.colors), cos = Math.cos(item.yaw), sin = Math.sin(item.yaw);
      const [vertices, faces] = [mesh.vertices, mesh.faces].map(text => new Int16Array(bytes(text).buffer));
      const point = index => {
        const [x, y, z] = [0, 1, 2].map(axis => vertices[3 * index + axis] * item.size[axis] / mesh.size[axis]);
        return [cos * x - sin * y, sin * x + cos * y, z].map((value, i) => value / 1000 + item.center[i]);
      };
      for (let i = 0; i < faces.length; i += 3) {
        const color = [...colors.subarray(i, i + 3)];
        this.triangles.push([[...faces.subarray(i, i + 3)].map(point), item.visible ? color : pale(color)]);
      }
    }
    for (const {camera: {position, rotation: [right, down, ahead]}} of views) {
      const rim = [[1, 1], [1, -1], [-1, -1], [-1, 1]].map(([u, v]) =>
        position.map((value, i) => value + 0.25 * ahead[i] + 0.14 * u * right[i] + 0.1 * v * down[i]));
      rim.forEach((corner, i) => this.triangles.push([[position, corner, rim[(i + 1) % 4]], [245, 158, 11]]));
    }
    const ahead = views[0].camera.rotation[2];
    Object.assign(this, {turn: Math.atan2(ahead[0], ahead[1]) + 0.25, tilt: 0.65, zoom: 1});
    this.draw();
  }

  draw() {
    const {width, height} = this.canvas, picture = new ImageData(width, height), nearest = new Float32Array(width * height);
    const span = Math.hypot(...this.size), focal = 2.5 * height * this.zoom;
    const [cos, sin, level, rise] = [Math.cos(this.turn), Math.sin(this.turn), Math.cos(this.tilt), Math.sin(this.tilt)];
    const seen = point => {
      const [x, y, z] = point.map((value, i) => value - this.size[i] * (i < 2 ? 0.5 : 0.35)), away = sin * x + cos * y;
      return [cos * x - sin * y, -rise * away - level * z, level * away - rise * z + 2.4 * span];
    };
    for (const [corners, color] of this.triangles) {
      const [p, q, r] = corners.map(seen), u = q.map((value, i) => value - p[i]), v = r.map((value, i) => value - p[i]);
      const normal = [0, 1, 2].map(i => u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]);
      const light = 0.72 + 0.32 * (0.35 * normal[0] - 0.7 * normal[1] - 0.6 * normal[2]) / Math.hypot(...normal);
      const [a, b, c] = [p, q, r].map(([x, y, z]) => [width / 2 + focal * x / z, height / 2 + focal * y / z, 1 / z]);
      const edge = (from, to, x, y) => (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
      const area = edge(a, b, c[0], c[1]), shade = [...color.map(value => value * light), 255];
      if (!(area < 0)) continue;
      const [left, top] = [0, 1].map(i => Math.max(Math.ceil(Math.min(a[i], b[i], c[i])), 0));
      const [right, bottom] = [width, height].map((side, i) => Math.min(Math.max(a[i], b[i], c[i]), side - 1));
      for (let y = top; y <= bottom; y++) {
        for (let x = left; x <= right; x++) {
          const wa = edge(b, c, x, y) / area, wb = edge(c, a, x, y) / area, wc = 1 - wa - wb;
          const nearness = wa * a[2] + wb * b[2] + wc * c[2], at = y * width + x;
          if (wa >= 0 && wb >= 0 && wc >= -1e-9 && nearness > nearest[at]) {
            nearest[at] = nearness;
            for (let i = 0; i < 4; i++) picture.data[4 * at + i] = shade[i];
          }
        }
      }
    }
    this.canvas.getContext("2d").putImageData(picture, 0, 0);
  }
}
