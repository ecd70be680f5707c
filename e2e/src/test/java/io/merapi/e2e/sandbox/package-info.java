/** Tests of the sandbox, of ./dev and of the test harness itself. */
package io.merapi.e2e.sandbox;
