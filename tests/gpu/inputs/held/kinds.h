// The kinds of pointer that held.cuh keeps.
enum held_kind {
    HELD_DATA = 1,
    HELD_LITERAL,
    HELD_FUNCTION,
    HELD_MEMBER,
    HELD_VIRTUAL_MEMBER,
    HELD_OBJECT,
    HELD_SECOND_BASE,
    HELD_VIRTUAL_BASE,
};
