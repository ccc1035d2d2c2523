// A small sorted table for the host's classes. std::map takes longer to compile than all the rest of a host.
#pragma once

namespace wb {
template <class Key, class Value> struct Table {
    struct Row {
        Key key;
        Value value;
        Row* next;
    };
    Row* first = nullptr;  // rows are never freed, as the process lasts for one call

    const Value* find(const Key& key) const {
        for (Row* row = first; row; row = row->next)
            if (row->key == key) return &row->value;
        return nullptr;
    }
    Value& operator[](const Key& key) {
        Row** place = &first;
        while (*place && (*place)->key < key) place = &(*place)->next;
        if (!*place || (*place)->key != key) *place = new Row{key, Value(), *place};
        return (*place)->value;
    }
};
}  // namespace wb
