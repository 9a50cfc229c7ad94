"""A model is stored as a string of tokens: activity codes for its tasks, and these markers for its blocks.

``a AND b NEXT c JOIN OR d NEXT JOIN`` is a, then b and c in either order, then d or nothing. An OR block
has two or more branches, an AND block two that share no activity, and a LOOP block one. Every token but
NEXT is a vertex. A *gap* is the position before a token, and an *item* is a task or a whole block.

Every rewrite only inserts tokens, so it is undone by deleting them, and no code recurses over a tree.
"""

# text_kernel.pxd declares the same values for the compiler.
OR = -1
AND = -2
LOOP = -3
NEXT = -4
JOIN = -5
END = -6

BLOCK_NAMES = {OR: "or", AND: "and", LOOP: "loop"}
