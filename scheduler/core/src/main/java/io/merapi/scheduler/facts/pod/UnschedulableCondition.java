package io.merapi.scheduler.facts.pod;

/** The condition PodScheduled=False. */
public record UnschedulableCondition(String reason, String message) {}
