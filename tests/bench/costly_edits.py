"""The costliest edits that are known to pass the default edit_volume, on the preset `depths`.

The last four are the worst of each shape in a random search for time, and the worst for memory.
"""

Stroke = dict[str, object]

ROCK = {"affects": ["rock"]}

COSTLY: dict[str, list[Stroke]] = {
    "8 diagonal capsules": [
        {"op": "fill", "shape": "capsule", "radius": 0.99, "center": [100 * n, 0, -600],
         "end": [100 * n + 577, 577, -23], **ROCK} for n in range(8)],
    "955 small spheres": [
        {"op": "dig", "radius": 3.4, "center": [3 * n, n * 7 % 50, -263 + n * 11 % 9], **ROCK}
        for n in range(955)],
    "491 short capsules": [
        {"op": "dig", "shape": "capsule", "radius": 4.75, "center": [3 * n, n * 7 % 50, -1038],
         "end": [3 * n, n * 7 % 50 - 2, -1037], **ROCK} for n in range(491)],
    "a thin turned wall": [
        {"op": "dig", "shape": "box", "size": [189, 3.8, 633], "yaw": 216,
         "center": [0, 0, -1100], **ROCK}],
    "1,024 fills far apart": [
        {"op": "fill", "radius": 2.9, "material": "sand",
         "center": [8 + 208 * (n % 32), 8 + 208 * (n // 32), 8]} for n in range(1024)],
}
