/** End-to-end tests of the controller. */
package io.merapi.e2e.controller;
