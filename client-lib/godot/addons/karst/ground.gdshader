// This is KarstTerrain's default material.
shader_type spatial;

#include "res://addons/karst/ground.gdshaderinc"

// Loose rock sets this, so that its textures move with it.
uniform bool moves = false;

varying flat ivec4 ids;
varying vec4 weights;
varying vec3 place;
varying vec3 facing;

void vertex() {
	ids = ivec4(CUSTOM0);
	weights = fract(CUSTOM0);
	place = moves ? VERTEX : (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = NORMAL;
}

void fragment() {
	vec3 color = karst_color(ids, weights, place, normalize(facing));
	// The Compatibility renderer adds a sun with shadows in sRGB, which would wash the colours out.
	ALBEDO = OUTPUT_IS_SRGB ? 0.72 * color : pow(color, vec3(2.2));
	ROUGHNESS = 0.95;
	SPECULAR = 0.15;
}
