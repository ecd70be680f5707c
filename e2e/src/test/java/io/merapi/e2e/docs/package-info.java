/** Tests of the manual: its links, its manifests, and the commands of the first tutorial. */
package io.merapi.e2e.docs;
