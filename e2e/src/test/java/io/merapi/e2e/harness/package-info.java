/** Gives each end-to-end test an empty cluster on one shared sandbox, and helpers to act on it. */
package io.merapi.e2e.harness;
