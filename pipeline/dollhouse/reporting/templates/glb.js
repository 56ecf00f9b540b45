// Reads as much of binary glTF as Dollhouse writes. Matrices are DOMMatrix, whose order is that of glTF and WebGL.
async function readGlb(base64) {
  const packed = new Blob([Uint8Array.from(atob(base64), letter => letter.charCodeAt(0))]);
  const file = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  const treeLength = new DataView(file).getUint32(12, true);
  const tree = JSON.parse(new TextDecoder().decode(new Uint8Array(file, 20, treeLength)));
  const bytesOf = number => {
    const {byteOffset = 0, byteLength} = tree.bufferViews[number];
    return new Uint8Array(file, 28 + treeLength + byteOffset, byteLength);
  };
  const accessor = number => number === undefined ? undefined : {
    ...tree.accessors[number], bytes: bytesOf(tree.accessors[number].bufferView),
  };
  const images = await Promise.all((tree.images ?? []).map(
    image => createImageBitmap(new Blob([bytesOf(image.bufferView)], {type: image.mimeType}))));

  function* partsBelow(number, above, owner) {
    const node = tree.nodes[number], pose = above.multiply(new DOMMatrix(node.matrix));
    owner = node.extras?.category ? node.name : owner;
    for (const {attributes, indices, material} of tree.meshes[node.mesh]?.primitives ?? []) {
      const {pbrMetallicRoughness: looks = {}, alphaMode, doubleSided} = tree.materials[material] ?? {};
      const names = ["POSITION", "NORMAL", "TEXCOORD_0", "COLOR_0"];
      yield {
        owner, pose, doubleSided, indices: accessor(indices), attributes: names.map(name => accessor(attributes[name])),
        color: looks.baseColorFactor ?? [1, 1, 1, 1], isCut: alphaMode == "MASK" || alphaMode == "BLEND",
        image: images[tree.textures?.[looks.baseColorTexture?.index]?.source],
      };
    }
    for (const child of node.children ?? []) yield* partsBelow(child, pose, owner);
  }
  return tree.scenes[0].nodes.flatMap(root => [...partsBelow(root, new DOMMatrix())]);
}
