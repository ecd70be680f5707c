package io.merapi.scheduler.facts;

/** A node's measured utilization, in percent of its CPU and of its memory. */
public record NodeLoad(double cpu, double memory) {}
