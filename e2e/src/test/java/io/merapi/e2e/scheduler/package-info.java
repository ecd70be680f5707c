/** End-to-end tests of the scheduler. */
package io.merapi.e2e.scheduler;
