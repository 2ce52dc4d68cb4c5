// This is KarstTerrain's default material for water.
shader_type spatial;
render_mode cull_disabled, depth_draw_always;

#include "res://addons/karst/ground.gdshaderinc"

uniform vec4 color : source_color = vec4(0.09, 0.3, 0.42, 0.72);

varying vec2 place;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xz * karst_repeats_per_metre + karst_offset.xz;
}

void fragment() {
	vec2 ripple = vec2(
			texture(karst_textures, vec3(0.25 * place + 0.008 * TIME, 1.0), 1.5).r,
			texture(karst_textures, vec3(0.25 * place.yx - 0.006 * TIME, 1.0), 1.5).r) - 0.5;
	NORMAL = normalize(NORMAL + mat3(VIEW_MATRIX) * vec3(ripple.x, 0.0, ripple.y));
	ALBEDO = color.rgb;
	// Water is opaque when it is seen at a low angle.
	ALPHA = mix(color.a, 1.0, pow(1.0 - abs(dot(NORMAL, VIEW)), 4.0));
	ROUGHNESS = 0.12;
}
