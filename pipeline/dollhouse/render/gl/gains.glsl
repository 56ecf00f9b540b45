// One work group scores one hypothesis in one view. It is the twin of `stretch`, `draw_proxies` and `settle`.

#define TILE 8
#define THREADS 64  // one per cell of a tile
#define TILES_ACROSS (COLUMNS / TILE)
#define TILES (TILES_ACROSS * ROWS / TILE)
#define CELLS (COLUMNS * ROWS)
#define WORDS ((MOST_BOXES + 31) / 32)
#define HAIR 1e-6

layout(local_size_x = THREADS) in;

struct View { float eye[3], bounds[6], projection[9], rays[9], rotation[9], depth_scale; };
struct Slot {
    int asset; float x, y, z, cos_yaw, sin_yaw;
    int parent, group; float anchor_x, anchor_y, reach_x, reach_y, reach_z;
};
struct Proxy { float low[3], high[3], surface; };

layout(std430, binding = 0) readonly buffer Starts { int starts[]; };  // of hypotheses' slots, then of assets' proxies
layout(std430, binding = 1) readonly buffer Slots { Slot slots[]; };
layout(std430, binding = 2) readonly buffer Proxies { Proxy proxies[]; };
layout(std430, binding = 3) readonly buffer Views { View views[]; };
layout(std430, binding = 4) readonly buffer Planes { float planes[]; };  // the evidence, then each view's base layer
layout(std430, binding = 5) readonly buffer Pairs { ivec2 pairs[]; };
layout(std430, binding = 6) writeonly buffer Gains { float gains[]; };

uniform int first_pair;

shared vec2 centres[MOST_PIECES];
shared uint blockers[MOST_PIECES];  // per slot: the earlier slots that it meets
shared int first_box[MOST_PIECES + 1];
shared int first_proxy[MOST_PIECES];
shared uint standing;
shared vec4 entries[MOST_BOXES], low_exits[MOST_BOXES], high_exits[MOST_BOXES];  // w: the surface, cosine and sine
shared uint tile_boxes[TILES * WORDS];
shared float sums[THREADS];

#define VECTOR(a, at) vec3(a[at], a[at + 1], a[at + 2])
#define TRANSPOSED(a) mat3(VECTOR(a, 0), VECTOR(a, 3), VECTOR(a, 6))

vec3 turned(vec3 v, float c, float s) { return vec3(c * v.x + s * v.y, c * v.y - s * v.x, v.z); }

void stand(int i, int first, int view) {
    Slot slot = slots[first + i];
    vec2 low = vec2(views[view].bounds[0], views[view].bounds[2]), high = vec2(views[view].bounds[1], views[view].bounds[3]);
    vec2 centre = low + vec2(slot.anchor_x, slot.anchor_y) * (high - low) + vec2(slot.x, slot.y);
    vec2 reach = vec2(slot.reach_x, slot.reach_y), margin = min(centre - low, high - centre) - reach;
    bool inside = min(min(margin.x, margin.y), views[view].bounds[5] - slot.z - slot.reach_z) > -TOUCHING;
    if (inside && any(greaterThan(abs(vec2(views[view].eye[0], views[view].eye[1]) - centre), reach)))
        atomicOr(standing, 1u << i);
    centres[i] = centre;
    first_proxy[i] = starts[HYPOTHESES + 1 + slot.asset];
    first_box[i + 1] = starts[HYPOTHESES + 2 + slot.asset] - first_proxy[i];
}

void find_blockers(int i, int first) {
    Slot slot = slots[first + i];
    uint met = 0u;
    for (int j = 0; j < i; j++) {
        Slot other = slots[first + j];
        vec3 apart = abs(vec3(centres[j] - centres[i], other.z - slot.z))
            - vec3(other.reach_x, other.reach_y, other.reach_z) - vec3(slot.reach_x, slot.reach_y, slot.reach_z);
        if (max(max(apart.x, apart.y), apart.z) <= -TOUCHING && other.group != slot.group) met |= 1u << j;
    }
    blockers[i] = met;
}

void keep_in_order(int count, int first) {
    uint kept = 0u;
    first_box[0] = 0;
    for (int i = 0; i < count; i++) {
        int parent = slots[first + i].parent;
        bool stays = (standing >> i & 1u) == 1u && (blockers[i] & kept) == 0u && (parent < 0 || (kept >> parent & 1u) == 1u);
        kept |= uint(stays) << i;
        first_box[i + 1] = first_box[i] + (stays ? first_box[i + 1] : 0);
    }
}

void set_up_box(int box, int first, int view) {
    int i = 0;
    while (first_box[i + 1] <= box) i++;
    float c = slots[first + i].cos_yaw, s = slots[first + i].sin_yaw;
    Proxy proxy = proxies[first_proxy[i] + box - first_box[i]];
    vec3 eye = turned(VECTOR(views[view].eye, 0) - vec3(centres[i], slots[first + i].z), c, s);
    vec3 low = VECTOR(proxy.low, 0) - eye, high = VECTOR(proxy.high, 0) - eye;
    vec3 before = vec3(greaterThan(low, vec3(HAIR))), past = vec3(lessThan(high, vec3(-HAIR)));
    vec3 a = 1.0 / mix(min(low, -HAIR), high, bvec3(before)), b = 1.0 / mix(max(high, HAIR), low, bvec3(past));
    entries[box] = vec4(before / max(low, HAIR) + past / min(high, -HAIR), proxy.surface);
    low_exits[box] = vec4(a, c);
    high_exits[box] = vec4(b, s);

    vec2 grid = vec2(COLUMNS, ROWS);
    vec4 margins = vec4(grid, grid), outermost = vec4(-1.0);
    float deepest = 0.0;
    for (int corner = 0; corner < 8; corner++) {
        vec3 p = turned(mix(low, high, bvec3(corner & 1, corner & 2, corner & 4)), c, -s) * TRANSPOSED(views[view].projection);
        vec4 inward = vec4(p.xy, grid * p.z - p.xy);
        margins = min(margins, max(inward / max(p.z, HAIR), 0.0));
        outermost = max(outermost, inward);
        deepest = max(deepest, p.z);
    }
    ivec2 from = ivec2(ceil(margins.xy - 0.5)), to = ivec2(grid - ceil(margins.zw - 0.5));
    if (deepest <= 0.0 || any(lessThan(outermost, vec4(0.0))) || any(greaterThanEqual(from, to)) || before + past == vec3(0.0))
        return;
    for (int y = from.y / TILE; y * TILE < to.y; y++)
        for (int x = from.x / TILE; x * TILE < to.x; x++)
            atomicOr(tile_boxes[(y * TILES_ACROSS + x) * WORDS + box / 32], 1u << box % 32);
}

vec3 entering(int box, vec3 d) { return mix(d * entries[box].xyz, vec3(1e9), equal(entries[box].xyz, vec3(0.0))); }

float gain_at(int tile, ivec2 pixel, int view, mat3 rays) {
    vec3 ray = vec3(vec2(pixel) + 0.5, 1.0) * rays;
    float nearness = 0.0;
    int nearest = -1;
    for (int word = 0; word < WORDS; word++)
        for (uint left = tile_boxes[tile * WORDS + word]; left != 0u; left &= left - 1u) {
            int box = word * 32 + findLSB(left);
            vec3 d = turned(ray, low_exits[box].w, high_exits[box].w);
            vec3 w = entering(box, d), gone = max(d * low_exits[box].xyz, d * high_exits[box].xyz);
            float hit = min(min(w.x, w.y), w.z);
            if (hit > max(max(gone.x, gone.y), max(gone.z, nearness))) { nearness = hit; nearest = box; }
        }
    int cell = pixel.y * COLUMNS + pixel.x, base = (EVIDENCE_PLANES + 2 * view) * CELLS + cell;
    if (nearest < 0 || nearness <= planes[base]) return 0.0;

    float c = low_exits[nearest].w, s = high_exits[nearest].w;
    vec3 w = entering(nearest, turned(ray, c, s));
    vec3 axis = min(w.x, w.y) > w.z ? vec3(0, 0, 1) : w.x > w.y ? vec3(0, 1, 0) : vec3(1, 0, 0);
    vec3 normal = turned(-sign(entries[nearest].xyz) * axis, c, -s) * TRANSPOSED(views[view].rotation);
#define EVIDENCE(plane) planes[(plane) * CELLS + cell]
    float error = nearness * views[view].depth_scale * EVIDENCE(DEPTH) - 1.0;
    return EVIDENCE(CLASSES + int(entries[nearest].w))
        + dot(normal, vec3(EVIDENCE(PIECE_NORMALS), EVIDENCE(PIECE_NORMALS + 1), EVIDENCE(PIECE_NORMALS + 2)))
        - EVIDENCE(error > 0.0 ? TOO_NEAR : TOO_FAR) * min(abs(error), DEPTH_TOLERANCE)
        - planes[base + CELLS];
}

void main() {
    int thread = int(gl_LocalInvocationID.x), pair = first_pair + int(gl_WorkGroupID.x);
    int view = pairs[pair].x, first = starts[pairs[pair].y], count = starts[pairs[pair].y + 1] - first;
    for (int i = thread; i < TILES * WORDS; i += THREADS) tile_boxes[i] = 0u;
    if (thread == 0) standing = 0u;
    barrier();
    if (thread < count) stand(thread, first, view);
    barrier();
    if (thread < count) find_blockers(thread, first);
    barrier();
    if (thread == 0) keep_in_order(count, first);
    barrier();
    for (int box = thread; box < first_box[count]; box += THREADS) set_up_box(box, first, view);
    barrier();

    mat3 rays = TRANSPOSED(views[view].rays);
    float sum = 0.0;
    for (int tile = 0; tile < TILES; tile++) {
        uint any_box = 0u;
        for (int word = 0; word < WORDS; word++) any_box |= tile_boxes[tile * WORDS + word];
        ivec2 pixel = ivec2(tile % TILES_ACROSS, tile / TILES_ACROSS) * TILE + ivec2(thread % TILE, thread / TILE);
        if (any_box != 0u) sum += gain_at(tile, pixel, view, rays);
    }
    sums[thread] = sum;
    barrier();
    if (thread == 0) {  // in a fixed order, so that results repeat
        for (int i = 1; i < THREADS; i++) sum += sums[i];
        gains[pair] = sum;
    }
}
