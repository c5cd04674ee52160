//! Graphs: work that is described once, and launched many times.

use std::collections::HashSet;

use super::state::{Graph, Node, Session, Work};
use crate::code::{Code, Status, require};

impl Graph {
    /// The nodes, each after all that it follows. A cycle has no such order.
    fn in_order(&self) -> Status<Vec<Node>> {
        let (mut done, mut order) = (HashSet::new(), Vec::new());
        while order.len() < self.nodes.len() {
            let before = order.len();
            for node in &self.nodes {
                if node.follows.iter().all(|it| done.contains(it)) && done.insert(node.handle) {
                    order.push(node.clone());
                }
            }
            require(order.len() > before, Code::InvalidValue)?;
        }
        Ok(order)
    }

    fn node(&mut self, handle: u64) -> Status<&mut Node> {
        self.nodes
            .iter_mut()
            .find(|it| it.handle == handle)
            .ok_or(Code::InvalidValue)
    }
}

fn sequence(nodes: &[Node]) -> Work {
    Work::Sequence(nodes.iter().map(|node| node.work.clone()).collect())
}

/// A node's parameters may change, but not what kind of node it is.
fn replace(node: &mut Node, work: Work) -> Status {
    let is_alike = std::mem::discriminant(&node.work) == std::mem::discriminant(&work);
    require(is_alike, Code::InvalidValue)?;
    node.work = work;
    Ok(())
}

impl Session<'_> {
    fn graph(&mut self, handle: u64) -> Status<&mut Graph> {
        self.state.graphs.get_mut(&handle).ok_or(Code::InvalidValue)
    }

    fn executable(&mut self, handle: u64) -> Status<&mut Vec<Node>> {
        self.state
            .executables
            .get_mut(&handle)
            .ok_or(Code::InvalidValue)
    }

    fn add_graph(&mut self, out: u64, graph: Graph) -> Status {
        let handle = self.state.new_handle();
        self.client.put_word(out, handle)?;
        self.state.graphs.insert(handle, graph);
        Ok(())
    }

    pub fn create_graph(&mut self, out: u64, flags: u32) -> Status {
        require(flags == 0, Code::InvalidValue)?;
        self.add_graph(out, Graph::default())
    }

    pub fn clone_graph(&mut self, out: u64, original: u64) -> Status {
        let mut graph = self.graph(original)?.clone();
        let renamed = (graph.nodes.iter()).map(|node| (node.handle, self.state.new_handle()));
        let renamed: std::collections::HashMap<_, _> = renamed.collect();
        for node in &mut graph.nodes {
            (node.follows.iter_mut().chain([&mut node.handle])).for_each(|it| *it = renamed[it]);
        }
        self.add_graph(out, graph)
    }

    pub fn destroy_graph(&mut self, graph: u64) -> Status {
        self.state
            .graphs
            .remove(&graph)
            .map(drop)
            .ok_or(Code::InvalidValue)
    }

    /// `follows` is the address of `count` handles.
    pub fn add_node(
        &mut self,
        out: u64,
        graph: u64,
        follows: u64,
        count: u64,
        work: Work,
    ) -> Status {
        require(
            count <= self.graph(graph)?.nodes.len() as u64,
            Code::InvalidValue,
        )?;
        let (follows, handle) = (
            self.client.read_words(follows, count)?,
            self.state.new_handle(),
        );
        follows
            .iter()
            .try_for_each(|&it| self.graph(graph)?.node(it).map(drop))?;
        self.client.put_word(out, handle)?;
        self.graph(graph)?.nodes.push(Node {
            handle,
            follows,
            work,
        });
        Ok(())
    }

    pub fn whole_graph(&mut self, graph: u64) -> Status<Work> {
        Ok(sequence(&self.graph(graph)?.in_order()?))
    }

    pub fn add_edges(&mut self, graph: u64, from: u64, to: u64, count: u64) -> Status {
        let (from, to) = (
            self.client.read_words(from, count)?,
            self.client.read_words(to, count)?,
        );
        let graph = self.graph(graph)?;
        for (from, to) in from.into_iter().zip(to) {
            graph.node(from)?;
            let follows = &mut graph.node(to)?.follows;
            require(from != to && !follows.contains(&from), Code::InvalidValue)?;
            follows.push(from);
        }
        Ok(())
    }

    /// With no list, it gives only the count.
    pub fn list_nodes(&mut self, graph: u64, list: u64, count: u64) -> Status {
        let mut handles = Vec::from_iter(self.graph(graph)?.nodes.iter().map(|it| it.handle));
        if list != 0 {
            let room = self.client.read_words(count, 1)?[0];
            handles.truncate(room as usize);
            for (index, handle) in (0..room).zip(handles.iter().chain(std::iter::repeat(&0))) {
                self.client.put_word(list + 8 * index, *handle)?;
            }
        }
        self.client.put_word(count, handles.len() as u64)
    }

    pub fn instantiate(&mut self, out: u64, graph: u64) -> Status {
        let (nodes, handle) = (self.graph(graph)?.in_order()?, self.state.new_handle());
        self.client.put_word(out, handle)?;
        self.state.executables.insert(handle, nodes);
        Ok(())
    }

    pub fn destroy_executable(&mut self, executable: u64) -> Status {
        self.state
            .executables
            .remove(&executable)
            .map(drop)
            .ok_or(Code::InvalidValue)
    }

    /// A graph needs no uploading.
    pub fn upload_graph(&mut self, executable: u64, stream: u64) -> Status {
        self.executable(executable)?;
        self.outside_capture(stream)
    }

    pub fn launch_graph(&mut self, executable: u64, stream: u64) -> Status {
        let work = sequence(self.executable(executable)?);
        self.submit(stream, work)
    }

    /// Changes a node of an executable graph, or with none of the graph that has the node.
    pub fn set_node(&mut self, executable: Option<u64>, node: u64, work: Work) -> Status {
        let found = match executable {
            Some(executable) => self
                .executable(executable)?
                .iter_mut()
                .find(|it| it.handle == node),
            None => self
                .state
                .graphs
                .values_mut()
                .find_map(|graph| graph.node(node).ok()),
        };
        replace(found.ok_or(Code::InvalidValue)?, work)
    }

    /// Takes new parameters from a graph of the same shape.
    pub fn update_executable(&mut self, executable: u64, graph: u64) -> Status {
        let fresh = self.graph(graph)?.in_order()?;
        let nodes = self.executable(executable)?;
        let mut updated = nodes.clone();
        require(fresh.len() == nodes.len(), Code::GraphExecUpdateFailure)?;
        for (node, fresh) in updated.iter_mut().zip(fresh) {
            require(
                node.follows.len() == fresh.follows.len(),
                Code::GraphExecUpdateFailure,
            )?;
            replace(node, fresh.work).map_err(|_| Code::GraphExecUpdateFailure)?;
        }
        *nodes = updated;
        Ok(())
    }
}
