/** Tests of the Helm chart, with real helm. */
package io.merapi.e2e.chart;
