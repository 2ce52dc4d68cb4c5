// This gives the colour of Karst's ground, for the default material and for shaders of your own.
// KarstTerrain sets these uniforms on whichever material it draws with.

// Texel i has material i's colour, and in alpha its layer of the textures.
uniform sampler2D karst_palette : filter_nearest;
uniform sampler2DArray karst_textures : filter_linear_mipmap, repeat_enable;
uniform float karst_repeats_per_metre = 0.25;
// This keeps the textures in place when the origin is shifted. It is counted in repeats.
uniform vec3 karst_offset;

// The layers below this are grey patterns, which take the material's colour.
const float KARST_FIRST_IMAGE = 2.0;

vec3 karst_triplanar(vec3 at, vec3 dx, vec3 dy, vec3 sides, float layer) {
	vec3 color = vec3(0.0);
	if (sides.x > 0.0) {
		color += sides.x * textureGrad(karst_textures, vec3(at.z, -at.y, layer), dx.zy, dy.zy).rgb;
	}
	if (sides.y > 0.0) {
		color += sides.y * textureGrad(karst_textures, vec3(at.xz, layer), dx.xz, dy.xz).rgb;
	}
	if (sides.z > 0.0) {
		color += sides.z * textureGrad(karst_textures, vec3(at.x, -at.y, layer), dx.xy, dy.xy).rgb;
	}
	return color;
}

// It gives an sRGB colour. `ids` is ivec4(CUSTOM0), passed on flat, and `weights` is fract(CUSTOM0).
// `place` is in metres.
vec3 karst_color(ivec4 ids, vec4 weights, vec3 place, vec3 normal) {
	vec3 at = place * karst_repeats_per_metre + karst_offset;
	// Smaller steps keep flat ground sharp. An anisotropic filter would, too, but Mesa's software
	// one leaves stray pixels between LODs.
	vec3 dx = 0.6 * dFdx(at), dy = 0.6 * dFdy(at);
	vec3 sides = max(abs(normal) - 0.4, 0.0);
	sides /= sides.x + sides.y + sides.z;
	// A pattern 16 times as large hides the repeats, and frays the borders between materials.
	float broad = karst_triplanar(at / 16.0, dx / 16.0, dy / 16.0, sides, 1.0).r;
	vec4 shares = max(weights, 0.0) * (1.0 + 0.4 * sin(2.4 * vec4(ids) + 30.0 * broad));
	shares *= shares * shares;
	shares /= dot(shares, vec4(1.0));
	vec4 sum = vec4(0.0);
	for (int i = 0; i < 4; i++) {
		if (shares[i] > 0.01) {
			vec4 entry = texelFetch(karst_palette, ivec2(ids[i], 0), 0);
			float layer = round(entry.a * 255.0);
			vec3 tint = layer < KARST_FIRST_IMAGE ? 2.0 * entry.rgb : vec3(1.0);
			sum += shares[i] * vec4(tint * karst_triplanar(at, dx, dy, sides, layer), 1.0);
		}
	}
	return sum.rgb / sum.a * (0.6 + 0.8 * broad);
}
