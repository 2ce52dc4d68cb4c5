// The effects are the costly parts of the picture, each of which can be turned off.

/** Each name is a link's parameter, a check box's id and, in capitals, a shader's macro. */
export const EFFECTS = ["shadows", "ao", "triplanar"] as const;

export type Effect = (typeof EFFECTS)[number];
