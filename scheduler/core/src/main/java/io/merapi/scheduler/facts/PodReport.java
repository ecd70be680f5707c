package io.merapi.scheduler.facts;

/** The condition PodScheduled=False. */
public record PodReport(String reason, String message) {}
