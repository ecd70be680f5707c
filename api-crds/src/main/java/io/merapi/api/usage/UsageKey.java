package io.merapi.api.usage;

/** One user in one queue. The empty user stands for all users of the queue who are not counted by name. */
public record UsageKey(String queue, String user) implements Comparable<UsageKey> {
    public static UsageKey othersIn(String queue) {
        return new UsageKey(queue, "");
    }

    public boolean isOthers() {
        return user.isEmpty();
    }

    /** The hash of a string is specified, so every scheduler finds the same shard. */
    public int shard() {
        int mixed = (queue.hashCode() * 31 + user.hashCode()) * 0x9E3779B9;
        return (mixed >>> 16) % UsageRecordName.SHARDS;
    }

    @Override
    public int compareTo(UsageKey other) {
        int order = queue.compareTo(other.queue);
        return order != 0 ? order : user.compareTo(other.user);
    }
}
