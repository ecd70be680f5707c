/** Tests of api-client against the real API server. */
package io.merapi.e2e.apiclient;
