/** End-to-end tests with systems that submit work to Volcano, such as Spark, Ray, Kubeflow, Flink and Argo. */
package io.merapi.e2e.integrations;
