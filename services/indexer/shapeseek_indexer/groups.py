"""An index from a key to its few members."""


class Groups(dict[str, tuple[str, ...]]):
    """No group is empty. Most have one member, for which a tuple is a fifth the size of a set."""

    def join(self, key: str, member: str) -> None:
        self[key] = (*self.get(key, ()), member)

    def leave(self, key: str, member: str) -> None:
        members = self[key]
        place = members.index(member)
        if rest := members[:place] + members[place + 1 :]:
            self[key] = rest
        else:
            del self[key]
