// Lengths are in voxels, and Z is up. Places are relative to the eye, plus the eye's own place
// modulo the noise's period, so that the far ends of the world look like its middle.

export const NOISE_PERIOD = 4096;

const COMMON = /* glsl */ `
uniform vec3 eye, fogColor, caveLight;
uniform float daylight, lamp, fogDensity, time;
const vec3 SUN = normalize(vec3(-0.45, -0.62, 0.64));
const vec3 SUNLIGHT = vec3(1.0, 0.9, 0.74);

float hash(ivec3 cell, int period) {
  uvec3 c = uvec3(cell & (period - 1)) * uvec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du);
  uint h = c.x ^ c.y ^ c.z;
  return float(((h ^ (h >> 15)) * 0x2c1b3c6du) >> 16) / 65535.0 - 0.5;
}

float noise(vec3 place, float size) {
  vec3 p = place / size, f = smoothstep(0.0, 1.0, fract(p));
  ivec3 c = ivec3(floor(p));
  int n = int(${NOISE_PERIOD}.0 / size);
  vec4 low = vec4(hash(c, n), hash(c + ivec3(1, 0, 0), n), hash(c + ivec3(0, 1, 0), n), hash(c + ivec3(1, 1, 0), n));
  c.z++;
  vec4 high = vec4(hash(c, n), hash(c + ivec3(1, 0, 0), n), hash(c + ivec3(0, 1, 0), n), hash(c + ivec3(1, 1, 0), n));
  vec4 square = mix(low, high, f.z);
  vec2 line = mix(square.xy, square.zw, f.y);
  return mix(line.x, line.y, f.x);
}

vec3 haze(vec3 direction) {
  return fogColor + daylight * 0.25 * SUNLIGHT * pow(max(dot(direction, SUN), 0.0), 6.0);
}

vec3 sky(vec3 direction) {
  return mix(haze(direction), vec3(0.1, 0.27, 0.72), daylight * sqrt(clamp(direction.z * 1.2 - 0.03, 0.0, 1.0)));
}

vec3 fogged(vec3 color, vec3 offset) {
  return mix(haze(normalize(offset)), color, exp(-pow(length(offset) * fogDensity, 1.6)));
}

vec3 displayed(vec3 color) {
  return pow(1.0 - exp(-1.35 * color), vec3(1.0 / 2.2));
}
`;

/** This draws the ground by its `material` ids, and props by a `tint` whose alpha is their glow. */
export const SOLID_VERTEX = /* glsl */ `
uniform sampler2D palette;
attribute float material;
attribute vec4 tint;
varying vec3 offset, facing;
varying vec4 albedo;
void main() {
#ifdef USE_INSTANCING
  vec4 viewed = modelViewMatrix * instanceMatrix * vec4(position, 1.0);
  facing = mat3(instanceMatrix) * normal;
  albedo = tint;
#else
  vec4 viewed = modelViewMatrix * vec4(position, 1.0);
  facing = normal;
  albedo = texelFetch(palette, ivec2(material, 0), 0);
#endif
  offset = viewed.xyz * mat3(viewMatrix);
  gl_Position = projectionMatrix * viewed;
}`;

export const SOLID_FRAGMENT = /* glsl */ `${COMMON}
varying vec3 offset, facing;
varying vec4 albedo;
void main() {
  float range = length(offset);
  vec3 place = eye + offset, n = normalize(facing), back = -offset / range;
  float near = 1.0 - smoothstep(30.0, 260.0, range), steep = 1.0 - smoothstep(0.55, 0.85, abs(n.z));
  float broad = noise(place, 32.0);
  float grain = near * (noise(place + place.yzx, 2.0) + 0.6 * noise(place + place.zxy, 0.5));
  float beds = steep * noise(vec3(place.xy, 16.0 * place.z + 90.0 * broad), 32.0) / (1.0 + range / 600.0);
  vec3 color = albedo.rgb * (1.0 + 0.4 * broad + 0.3 * grain + 0.45 * beds);

  vec3 light = daylight * (mix(vec3(0.13, 0.12, 0.1), vec3(0.36, 0.46, 0.64), 0.5 + 0.5 * n.z)
                           + 1.55 * SUNLIGHT * max(dot(n, SUN), 0.0));
  light += (1.0 - daylight) * caveLight * (0.72 + 0.34 * n.z + 0.3 * dot(n, SUN));
  float beam = 0.14 + 0.86 * smoothstep(0.68, 0.98, (mat3(viewMatrix) * back).z);
  light += lamp * vec3(1.7, 1.25, 0.75) * beam * (0.1 + 0.9 * max(dot(n, back), 0.0)) / (1.0 + range * range / 1800.0);
  gl_FragColor = vec4(displayed(fogged(color * (light + 1.6 * albedo.a * (0.7 + 0.5 * dot(n, SUN))), offset)), 1.0);
}`;

export const PLAIN_VERTEX = /* glsl */ `
varying vec3 offset;
void main() {
  vec4 viewed = modelViewMatrix * vec4(position, 1.0);
  offset = viewed.xyz * mat3(viewMatrix);
  gl_Position = projectionMatrix * viewed;
}`;

export const SKY_FRAGMENT = /* glsl */ `${COMMON}
varying vec3 offset;
void main() {
  vec3 direction = normalize(offset), place = vec3(direction.xy / (0.12 + abs(direction.z)) * 220.0 + time * 2.0, 0.0);
  float cloud = noise(place, 256.0) + 0.5 * noise(place + place.yzx, 128.0) + 0.22 * noise(place, 32.0);
  vec3 color = mix(sky(direction), vec3(1.7), daylight * smoothstep(0.05, 0.55, cloud) * smoothstep(0.02, 0.2, direction.z));
  color += daylight * 6.0 * SUNLIGHT * smoothstep(0.9988, 0.9996, dot(direction, SUN));
  gl_FragColor = vec4(displayed(color), 1.0);
}`;

export const WATER_FRAGMENT = /* glsl */ `${COMMON}
varying vec3 offset;
void main() {
  vec3 direction = normalize(offset), place = vec3(eye.xy + offset.xy, 2.0 * time);
  vec2 ripple = vec2(noise(place, 4.0), noise(place.yxz + place.zzz, 8.0)) / (5.0 + length(offset) / 60.0);
  vec3 n = normalize(vec3(ripple, 1.0)), mirrored = reflect(direction, n);
  float shine = 0.04 + 0.8 * pow(1.0 - abs(dot(direction, n)), 4.0);
  vec3 color = mix(vec3(0.01, 0.11, 0.16) * (0.45 + 0.55 * daylight + ripple.x), sky(mirrored), shine);
  color += daylight * 3.0 * SUNLIGHT * pow(max(dot(mirrored, SUN), 0.0), 200.0);
  gl_FragColor = vec4(displayed(fogged(color, offset)), mix(0.62, 1.0, max(shine, smoothstep(0.0, 3000.0, length(offset)))));
}`;
