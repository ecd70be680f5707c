package io.merapi.cli.resize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResourceEditTest {
    private static final String TWO_TASKS = """
            [{name: master, template: {spec: {containers: [{name: c, resources: {requests: {cpu: '1'}}}]}}},
             {name: worker, template: {spec: {containers: [{name: c, resources: {requests: {cpu: '1'}}}, {name: log}]}}}]""";

    private static JsonNode yaml(String text) throws JsonProcessingException {
        return new YAMLMapper().readTree(text);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            {requests: {cpu: 4}}                    | cpu   | 2 | {requests: {cpu: '2'}}
            {limits: {cpu: 4}}                      | cpu   | 2 | {limits: {cpu: '2'}}
            {requests: {cpu: 4}, limits: {cpu: 4}}  | cpu   | 2 | {requests: {cpu: '2'}, limits: {cpu: '2'}}
            {requests: {cpu: 4}, limits: {cpu: 8}}  | cpu   | 2 | {requests: {cpu: '2'}, limits: {cpu: 8}}
            {requests: {cpu: 4}, limits: {cpu: 8}}  | cpu   | 9 | {requests: {cpu: '9'}, limits: {cpu: '9'}}
            {}                                      | cpu   | 2 | {requests: {cpu: '2'}}
            {}                                      | a/gpu | 2 | {limits: {a/gpu: '2'}}
            """)
    void theRequestAndTheLimitStayValid(String before, String resource, String amount, String after) throws Exception {
        JsonNode tasks = yaml("[{template: {spec: {containers: [{resources: " + before + "}]}}}]");

        new ResourceEdit("", "", resource, amount).applyTo(tasks);

        assertThat(tasks.findValue("resources")).isEqualTo(yaml(after));
    }

    @ParameterizedTest
    @CsvSource({"'', '', 2 2", "worker, '', 1 2", "worker, log, 1 1 2"})
    void onlyTheChosenContainersChange(String task, String container, String cpus) throws Exception {
        JsonNode tasks = yaml(TWO_TASKS);

        new ResourceEdit(task, container, "cpu", "2").applyTo(tasks);

        assertThat(tasks.findValuesAsText("cpu")).containsExactly(cpus.split(" "));
    }

    @Test
    void anUnclearChoiceIsRefused() throws Exception {
        JsonNode tasks = yaml(TWO_TASKS);

        assertThatThrownBy(() -> new ResourceEdit("w", "", "cpu", "2").applyTo(tasks))
                .hasMessage("the job has no task \"w\"; it has master, worker");
        assertThatThrownBy(() -> new ResourceEdit("", "", "memory", "1Gi").applyTo(tasks))
                .hasMessageStartingWith("no container asks for \"memory\"");
    }
}
