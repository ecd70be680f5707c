/** End-to-end tests of the admission webhooks. */
package io.merapi.e2e.admission;
