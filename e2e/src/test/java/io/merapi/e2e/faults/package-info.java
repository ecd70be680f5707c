/** End-to-end tests in which connections, the API server or the services fail. */
package io.merapi.e2e.faults;
