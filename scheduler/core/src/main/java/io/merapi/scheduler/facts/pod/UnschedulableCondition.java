package io.merapi.scheduler.facts.pod;

/** The reason and message of a pod's condition {@code PodScheduled=False}. */
public record UnschedulableCondition(String reason, String message) {}
