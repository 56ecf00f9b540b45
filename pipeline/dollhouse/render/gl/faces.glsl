// Draws each pixel's inverse depth and face number. Vertices come as (u z, v z, z), with u and v from 0 to 1.

#define NEAR 0.005

#ifdef VERTEX
in vec3 projected;
in float number;
flat out float face;

void main() {
    gl_Position = vec4(2.0 * projected.xy - projected.z, projected.z - 2.0 * NEAR, projected.z);
    face = number;
}
#else
flat in float face;
out vec2 result;

void main() { result = vec2(gl_FragCoord.w, face); }
#endif
